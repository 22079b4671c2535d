package diagnose

// findRefetches names kubelets that fetch the same objects again and again. It delays
// no pod, so it is named only for a symptom that nothing else explains.
func findRefetches(f *facts) []*claim {
	// A pod's start fetches each object once or twice.
	const again = 3
	objects := 0
	for _, n := range f.nodes {
		if objects += n.Uses.Objects; n.Watches() {
			return nil
		}
	}
	few := orZero(f.Server).Gets.Count < again*float64(objects)
	if !f.reproduced() || objects == 0 || few || longestStart(f.waiting) >= reportAfter {
		return nil
	}
	c := f.claim("secret-cache-refetch", byCircumstance, "")
	c.seconds, c.fallback, c.figures = 1, true, objects
	return []*claim{c}
}
