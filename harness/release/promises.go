package release

// The minor releases from which a kubelet keeps a promise that it did not make before.
const (
	// TerminalOnDeletionMinor gives a deleted pod a terminal phase, and true last statuses.
	TerminalOnDeletionMinor = 27
	// SidecarOrderMinor stops sidecars last, in reverse order.
	SidecarOrderMinor = 29
	// ReadyAcrossRestartMinor keeps containers ready when the kubelet restarts.
	ReadyAcrossRestartMinor = 35
)
