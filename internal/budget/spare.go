package budget

// ReserveSpare sets aside room for work that a run can do without, such as a turn with
// tools. It never waits, so a holder of other room may call it, and it gives nil on the
// terms on which Grow refuses.
func (b *Budget) ReserveSpare(worst Tokens, price *Price) *Reservation {
	r, err := b.newReservation(worst, price)
	if err != nil {
		return nil
	}
	r.cost, r.holding = cost{}, true
	if !r.Grow(worst) {
		return nil
	}
	return r
}

// Grow makes the room hold a larger worst case, at once or not at all. It refuses while
// another call waits, and when spare room could take the spend past half the ceiling:
// the other half is kept for calls that have yet to begin.
func (r *Reservation) Grow(worst Tokens) bool {
	b := r.budget
	b.mu.Lock()
	defer b.mu.Unlock()
	if !r.holding || !worst.Plausible() {
		return false
	}
	more := r.costOf(worst).beyond(r.cost)
	if more == (cost{}) {
		return true
	}
	claimed := b.spent.plus(more)
	if len(b.queue) > 0 || !claimed.plus(b.held).within(b.limit) || !claimed.plus(b.spare).within(b.limit.half()) {
		return false
	}
	b.held, b.spare = b.held.plus(more), b.spare.plus(more)
	r.worst, r.cost, r.spare = worst, r.cost.plus(more), r.spare.plus(more)
	return true
}
