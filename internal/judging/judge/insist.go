package judge

// QuiesceInsisting is Quiesce for a receiver that may lose an event now and then: it has stalled
// only if this many markers in a row come to nothing.
func (t *Trial) QuiesceInsisting(markers int) {
	for range markers - 1 {
		if t.Holds((*Trial).Quiesce) {
			return
		}
		t.stalled = false
	}
	t.Quiesce()
}
