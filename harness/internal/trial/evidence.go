package trial

import "context"

func startEvidence(context.Context, *stage) (finish, error) { return nothingToFinish, nil }
