package engine

// guards are the objects that another had to have synced first without using them, as a new pod does its budgets. None
// is written to until that object's writes are done, or a budget could fall just before a surplus pod is created.
type guards []*entry

// add needs the guard to be held. A nil list takes nothing.
func (g *guards) add(guard *entry) {
	if g != nil {
		guard.isGuard = true
		guard.guarded.Add(1)
		*g = append(*g, guard)
	}
}

func (g *guards) letGo() {
	for _, guard := range *g {
		guard.guarded.Done()
	}
	*g = nil
}

func (held *entry) awaitGuarded() bool {
	held.guarded.Wait()
	return held.isGuard
}
