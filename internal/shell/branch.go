package shell

// truth is what the reader knows of a fact about a run.
type truth uint8

const (
	no truth = iota
	maybe
	yes
)

func truthOf(fact bool) truth {
	if fact {
		return yes
	}
	return no
}

func (t truth) not() truth            { return yes - t }
func (t truth) and(other truth) truth { return min(t, other) }
func (t truth) or(other truth) truth  { return max(t, other) }

// either is what is known of a fact that is t on one path and other on another.
func (t truth) either(other truth) truth {
	if t == other {
		return t
	}
	return maybe
}

// flow is the state of the shell on one path through the script, but for its variables.
type flow struct {
	// succeeded is the status of the last command.
	succeeded                             truth
	errExit, pipeFail, noUnset, allExport truth
	// returned means that the function or the script has been left, and exited that the subshell has.
	returned, exited truth
	// stopped means that this path never gets to the installer.
	stopped bool
}

func (f flow) left() truth { return f.returned.or(f.exited) }

func (f flow) either(other flow) flow {
	return flow{
		succeeded: f.succeeded.either(other.succeeded),
		errExit:   f.errExit.either(other.errExit), pipeFail: f.pipeFail.either(other.pipeFail),
		noUnset: f.noUnset.either(other.noUnset), allExport: f.allExport.either(other.allExport),
		returned: f.returned.either(other.returned), exited: f.exited.either(other.exited),
		stopped: f.stopped && other.stopped,
	}
}

// branch is the outcome of statements that were read and then undone.
type branch struct {
	flow
	changed map[string]*Variable
}

// record reads statements, and undoes them.
func (r *reader) record(follow func()) branch {
	before, outer := r.flow, r.undo
	r.undo, r.stopped = map[string]*Variable{}, false
	follow()
	recorded := branch{flow: r.flow, changed: r.undo}
	for name, old := range r.undo {
		recorded.changed[name], r.variables[name] = r.variables[name], old
		if old == nil {
			delete(r.variables, name)
		}
	}
	r.flow, r.undo = before, outer
	return recorded
}

// conditionally reads statements that depend on a condition, known or not.
func (r *reader) conditionally(follow func()) {
	outer := r.branchAt
	r.branchAt = r.clock
	follow()
	r.branchAt = outer
}

// try records statements that may not run.
func (r *reader) try(follow func()) branch {
	r.unsure++
	defer func() { r.unsure-- }()
	return r.record(func() { r.conditionally(follow) })
}

// perhaps reads statements that may not run, and keeps what holds either way.
func (r *reader) perhaps(follow func()) {
	skipped := branch{flow: r.flow}
	skipped.stopped = false
	r.join([]branch{r.try(follow), skipped})
}

// option is one arm of an if, a case, an && or an ||.
type option struct {
	holds func() truth
	body  func()
}

func always() truth { return yes }

// choose reads the first option that holds, or all that may be the first. The last must always hold.
func (r *reader) choose(options ...option) {
	var branches []branch
	for _, each := range options {
		var holds truth
		if len(branches) == 0 {
			if holds = each.holds(); holds == yes {
				r.conditionally(each.body)
				return
			}
		} else {
			r.perhaps(func() { holds = each.holds() })
		}
		if holds != no {
			branches = append(branches, r.try(each.body))
		}
		if holds == yes {
			break
		}
	}
	r.join(branches)
}

// join goes on from whichever branch was taken. One that stops the run says nothing of what the installer gets.
func (r *reader) join(branches []branch) {
	var live []branch
	for _, each := range branches {
		if !each.stopped {
			live = append(live, each)
		}
	}
	if len(live) == 0 {
		live = branches
	}
	joined, merged, counts := live[0].flow, map[string]Variable{}, map[string]int{}
	for _, each := range live {
		joined = joined.either(each.flow)
		for name, variable := range each.changed {
			if counts[name]++; counts[name] == 1 {
				merged[name] = *variable
			} else {
				merged[name] = r.merge(merged[name], *variable)
			}
		}
	}
	for name, variable := range merged {
		if counts[name] < len(live) {
			variable = r.merge(r.peek(name), variable)
		}
		*r.variable(name, 0) = variable
	}
	joined.stopped = joined.stopped || r.stopped
	r.flow = joined
}

// merge returns what is known of a variable that is a on one path and b on another.
func (r *reader) merge(a, b Variable) Variable {
	merged := b
	if a.assigned && (!b.assigned || a.Offset > b.Offset) {
		merged.Offset = a.Offset
	}
	merged.assigned = a.assigned || b.assigned
	merged.hasAttribute = a.hasAttribute || b.hasAttribute
	merged.ReadOnly = a.ReadOnly || b.ReadOnly
	merged.given = a.given && b.given
	merged.absent = a.absent && b.absent
	merged.FromSource = a.FromSource && b.FromSource
	merged.Reach, merged.exportedAt = mergeReach(a, b), min(a.exportedAt, b.exportedAt)
	if merged.Reach != Exported && min(a.setAt, b.setAt) < r.opaqueAt {
		merged.Reach = MaybeExported
	}
	if merged.setAt = min(a.setAt, b.setAt); merged.setAt == 0 {
		merged.setAt = max(a.setAt, b.setAt)
	} else if a.absent == b.absent && r.same(a.Value, b.Value) {
		return merged
	}
	merged.Value = Value{
		Doubt: "is set in a branch or a loop", TooLarge: a.Value.TooLarge || b.Value.TooLarge,
		mayBeEmpty: a.mayBeEmpty() || b.mayBeEmpty(),
	}
	return merged
}

func (v Variable) mayBeEmpty() bool {
	return v.Value.mayBeEmpty || v.setAt > 0 && v.Value.Known() && v.Value.size == 0
}

func mergeReach(a, b Variable) Reach {
	arrives := func(v Variable) bool { return v.Reach == Exported || v.Reach == MaybeExported }
	switch {
	case a.Reach == b.Reach && (a.absent == b.absent || !arrives(a)):
		return a.Reach
	case arrives(a) || arrives(b):
		return MaybeExported
	case !a.assigned:
		return b.Reach
	case !b.assigned:
		return a.Reach
	}
	return min(a.Reach, b.Reach)
}

// same reports whether two values are known to be equal.
func (r *reader) same(a, b Value) bool {
	return a.size == b.size && r.charge(a).Known() && b.Known() && a.String() == b.String()
}

// subshell reads statements whose status lasts, and whose variables do not.
func (r *reader) subshell(follow func()) {
	opaque, opaqueAt, gaveUp, frames := r.Opaque, r.opaqueAt, r.gaveUp, r.frames
	if len(frames) > 0 {
		r.frames = append(r.frames, r.newFrame(frames[len(frames)-1].arguments))
	}
	r.subshells++
	inner := r.record(func() { r.conditionally(follow) })
	r.subshells--
	r.succeeded, r.stopped = inner.succeeded, r.stopped || inner.stopped
	if r.gaveUp {
		r.succeeded = maybe
	}
	r.Opaque, r.opaqueAt, r.gaveUp, r.frames = opaque, opaqueAt, gaveUp, frames
	for name, variable := range inner.changed {
		if variable.assigned {
			r.assignScoped(name, variable.Offset)
		}
	}
}
