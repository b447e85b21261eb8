package claim

// asks reports whether a waiter's request is put to a holder. The server never
// stops a job: the holder's own policy decides what a request does.
func (b *board) asks(waiter, holder *ticket) bool {
	switch {
	case !holder.Holds() || !waiter.node.overlaps(holder.node):
		return false
	case waiter.drains():
		return holder.YieldPolicy != policyNone
	}
	// Yielding to a waiter that could not start anyway would stop a job for nothing.
	return holder.YieldPolicy == policyYield && b.outOfUse(waiter) == nil && b.protected(waiter) == nil
}

// askHolders tells each holder of the requests that are new to it. A waiter's
// arrival is not the only cause: the holder may be new, or a window may have ended.
func (b *board) askHolders() {
	for _, holder := range b.where(func(t *ticket) bool { return t.Holds() }) {
		drains, yields := b.requests(holder, b.line(holder.node))
		if len(drains) > holder.DrainsAsked {
			b.tell(holder, noticeDrainRequested, nil)
		}
		if len(yields) > holder.YieldsAsked {
			b.tell(holder, noticeYieldRequested, nil)
		}
		if len(drains) != holder.DrainsAsked || len(yields) != holder.YieldsAsked {
			holder.DrainsAsked, holder.YieldsAsked, holder.dirty = len(drains), len(yields), true
		}
	}
}

// maxAsking is how many of the first waiters have their requests put to a holder.
const maxAsking = 64

// requests returns the waiters whose requests a holder is shown.
func (b *board) requests(holder *ticket, line []*ticket) (drains, yields []*ticket) {
	for _, w := range line[:min(len(line), maxAsking)] {
		switch {
		case !b.asks(w, holder):
		case w.drains() && len(drains) < maxListed:
			drains = append(drains, w)
		case !w.drains() && len(yields) < maxListed:
			yields = append(yields, w)
		}
	}
	return drains, yields
}
