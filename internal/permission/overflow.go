package permission

// SetOverflowDir replaces [Options.OverflowDir], as the conversation changes.
func (g *Gate) SetOverflowDir(dir string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	old := g.state.Load()
	policy := *old.policy
	policy.opts.OverflowDir = dir
	policy.readable = trees("", append([]string{dir}, policy.opts.Readable...)...)
	g.state.Store(&state{old.cfg, &policy})
}
