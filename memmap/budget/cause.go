package budget

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// maxCauses bounds the locals that are named for one task.
const maxCauses = 5

// smallFuture is the size below which a future that is new is named as a whole,
// and not by its locals.
const smallFuture = 64

// A Cause is one reason why a pool changed its size.
type Cause struct {
	Delta   int64  `json:"delta"`  // in each copy
	Copies  uint64 `json:"copies"` // one for each slot, and more where a future is held several times
	Message string `json:"message"`

	// The rest is set if the cause is a local. Its await is that of the build
	// in which it is larger.
	Local string   `json:"local,omitempty"`
	Type  string   `json:"type,omitempty"`
	File  string   `json:"file,omitempty"`
	Line  int      `json:"line,omitempty"`
	Via   []string `json:"via,omitempty"` // the nested futures that lead to it, outermost first
}

// Amount returns the bytes of the cause, as "+256" or "+256 × 3".
func (c Cause) Amount() string {
	if c.Copies > 1 {
		return fmt.Sprintf("%+d × %d", c.Delta, c.Copies)
	}
	return fmt.Sprintf("%+d", c.Delta)
}

// weight orders causes by their bytes, whether they are gained or lost.
func (c Cause) weight() uint64 { return uint64(max(c.Delta, -c.Delta)) * c.Copies }

// String returns the cause on one line, with its place and its bytes.
func (c Cause) String() string {
	text := fmt.Sprintf("%s (%s bytes)", c.Message, c.Amount())
	if c.Line > 0 {
		text = fmt.Sprintf("%s:%d: %s", c.File, c.Line, text)
	}
	if len(c.Via) > 0 {
		text += ", in " + strings.Join(c.Via, " > ")
	}
	return text
}

// slotCauses returns the causes that lie outside the future.
func slotCauses(was, is TaskBaseline) []Cause {
	causes := []Cause{}
	differ := func(a, b *uint64) bool { return a != nil && b != nil && *a != *b }
	if differ(was.PoolSize, is.PoolSize) && was.Size != nil && *was.PoolSize > 0 {
		causes = append(causes, Cause{
			Delta:   int64(*is.PoolSize-*was.PoolSize) * int64(*was.Size / *was.PoolSize),
			Copies:  1,
			Message: fmt.Sprintf("pool_size went from %d to %d", *was.PoolSize, *is.PoolSize),
		})
	}
	if differ(was.Header, is.Header) {
		causes = append(causes, Cause{
			Delta:   int64(*is.Header - *was.Header),
			Copies:  max(orZero(is.PoolSize), 1),
			Message: fmt.Sprintf("the task header went from %d to %d bytes, with embassy-executor's release or features", *was.Header, *is.Header),
		})
	}
	return causes
}

// An explainer finds the locals that make the futures of one build larger than
// those of another. To explain shrinking, the builds change places.
type explainer struct {
	larger  *Report
	pools   map[string]*Pool
	smaller *Baseline
	sign    int64           // +1 if larger is the later build
	done    map[int][]Cause // by index of future
}

func newExplainer(larger *Report, smaller *Baseline, sign int64) *explainer {
	return &explainer{larger: larger, pools: larger.poolsByName(), smaller: smaller, sign: sign, done: map[int][]Cause{}}
}

// task returns nothing unless both builds have the task and its future is larger.
func (e *explainer) task(name string) []Cause {
	p := e.pools[name]
	other := e.smaller.Tasks[name]
	if p == nil || p.Future == nil || other.Future == nil || *other.Future >= *p.FutureSize {
		return nil
	}
	causes := slices.Clone(e.future(*p.Future))
	var named uint64
	for _, c := range causes {
		named += c.weight()
	}
	switch growth := *p.FutureSize - *other.Future; {
	case len(causes) == 0:
		old, current := e.inOrder(*other.Future, *p.FutureSize)
		message := fmt.Sprintf("the future went from %d to %d bytes, and no local accounts for it", old, current)
		causes = []Cause{{Delta: int64(current - old), Copies: 1, Message: message}}
	case named > growth:
		message := "room that other locals or padding had is reused"
		if e.sign < 0 {
			message = "other locals or padding keep some of the room"
		}
		causes = append(causes, Cause{Delta: -e.sign * int64(named-growth), Copies: 1, Message: message})
	}
	_, slots := e.inOrder(orZero(other.PoolSize), *p.PoolSize)
	return inSlots(causes, slots)
}

func inSlots(causes []Cause, slots uint64) []Cause {
	causes = slices.Clone(causes)
	for i := range causes {
		causes[i].Copies *= slots
	}
	return causes
}

// largest names a task's largest locals. It is for an explainer that has an
// empty baseline to compare with.
func (e *explainer) largest(name string) []Cause {
	if p := e.pools[name]; p != nil && p.Future != nil {
		return slices.DeleteFunc(inSlots(e.future(*p.Future), *p.PoolSize), func(c Cause) bool { return c.Delta < largeCopy })
	}
	return nil
}

// inOrder puts the earlier build's size first.
func (e *explainer) inOrder(smaller, larger uint64) (old, current uint64) {
	if e.sign < 0 {
		return larger, smaller
	}
	return smaller, larger
}

func (e *explainer) future(index int) []Cause {
	if causes, ok := e.done[index]; ok {
		return causes
	}
	f := &e.larger.Futures[index]
	other := counterpart{future: f, summary: e.smaller.Futures[f.key], awaits: map[*Await]map[string]uint64{}}
	var causes []Cause
	named := make(map[string]bool)
	for _, h := range f.footprint() {
		h, size := other.find(h)
		total := h.Size
		if h.Role != Argument {
			total = localSizes(h.Await.Locals)[h.label()]
		}
		if size != nil && *size >= total || h.Size == 0 || named[h.label()] {
			continue
		}
		named[h.label()] = true
		if inner := e.nested(h.Local); len(inner) > 0 {
			causes = append(causes, inner...)
		} else {
			causes = append(causes, e.cause(h, size, total, other.has(h.label(), total)))
		}
	}
	e.done[index] = mainCauses(causes)
	return e.done[index]
}

// mainCauses joins the copies of a cause and keeps the largest, since drop
// flags and other small change would hide what matters.
func mainCauses(all []Cause) []Cause {
	var causes []Cause
	index := make(map[string]int)
	for _, c := range all {
		id := fmt.Sprint(c.File, c.Line, c.Message)
		if i, seen := index[id]; seen {
			causes[i].Copies += c.Copies
		} else {
			index[id], causes = len(causes), append(causes, c)
		}
	}
	slices.SortStableFunc(causes, func(a, b Cause) int { return cmp.Compare(b.weight(), a.weight()) })
	causes = causes[:min(len(causes), maxCauses)]
	const negligible = 16 // times smaller than the largest
	for n := len(causes); n > 1 && causes[n-1].weight()*negligible < causes[0].weight(); n-- {
		causes = causes[:n-1]
	}
	return causes
}

// nested returns the causes inside the futures that l holds.
func (e *explainer) nested(l Local) []Cause {
	var causes []Cause
	for _, n := range l.Futures {
		f := &e.larger.Futures[n.Future]
		other, exists := e.smaller.Futures[f.key]
		if exists && other.Size >= f.Size || !exists && f.Size < smallFuture {
			continue
		}
		for _, c := range e.future(n.Future) {
			c.Via = slices.Concat([]string{f.Name}, c.Via)
			causes = append(causes, c)
		}
	}
	return causes
}

// cause describes a local of the given size, which the other build has at that
// await with otherSize, or lacks there. It may have it elsewhere in the future.
func (e *explainer) cause(h Held, otherSize *uint64, size uint64, elsewhere bool) Cause {
	c := Cause{Delta: e.sign * int64(size-orZero(otherSize)), Copies: 1, Local: h.Name, Type: h.ShortType()}
	if h.Await != nil {
		c.File, c.Line = h.Await.File, h.Await.Line
	}
	what := fmt.Sprintf("`%s: %s`", h.Name, abridge(c.Type))
	switch h.Role {
	case Argument:
		what = "the argument " + what
	case Awaited, Temporary:
		what = fmt.Sprintf("the %s `%s`", h.Role, abridge(c.Type))
	case Shadowed:
		what = fmt.Sprintf("a second `%s`", h.Name)
	case Variable:
	}
	old, current := e.inOrder(orZero(otherSize), size)
	switch {
	case e.smaller.Tasks == nil:
		c.Message = "it holds " + what
	case otherSize != nil:
		c.Message = fmt.Sprintf("%s went from %d to %d bytes", what, old, current)
	case e.sign < 0 && (h.Role == Argument || h.Role == Awaited):
		c.Message = what + " is gone"
	case h.Role == Argument || h.Role == Awaited:
		c.Message = what + " is new"
	case e.sign < 0:
		c.Message = what + " is no longer held across the await"
	case elsewhere:
		c.Message = what + " is now also held across the await"
	default:
		c.Message = what + " is now held across the await"
	}
	return c
}

// A counterpart is a future as the other build has it, which may be not at all.
type counterpart struct {
	future  *Future
	summary FutureBaseline
	awaits  map[*Await]map[string]uint64 // those that have been matched
}

// find returns the size that the other build has for a local, or nil, and the
// await at which they were compared.
func (c *counterpart) find(h Held) (Held, *uint64) {
	if h.Role == Argument {
		size, ok := c.summary.Arguments[h.Name]
		return h, known(size, ok)
	}
	size, ok := c.match(h.Await)[h.label()]
	if ok && !h.Await.Largest && c.lifetime(h.label()) == 1 {
		// A second await takes a local out of the bytes that awaits share.
		same := func(l Local) bool { return l.Offset == h.Offset && l.Name == h.Name }
		for i := range c.future.Awaits {
			if a := &c.future.Awaits[i]; a != h.Await && slices.ContainsFunc(a.Locals, same) {
				return Held{h.Local, a}, nil
			}
		}
	}
	return h, known(size, ok)
}

// lifetime counts the other build's awaits across which a local lives.
func (c *counterpart) lifetime(label string) int {
	n := 0
	for _, await := range c.summary.Awaits {
		if _, ok := await[label]; ok {
			n++
		}
	}
	return n
}

func (c *counterpart) has(label string, size uint64) bool {
	return slices.ContainsFunc(c.summary.Awaits, func(await map[string]uint64) bool { return await[label] == size })
}

// match returns the other build's await that is most like a. Lines are no
// guide, since they move: what counts is what it awaits, then its place in the
// order if no await came or went, and then its locals.
func (c *counterpart) match(a *Await) map[string]uint64 {
	if best, ok := c.awaits[a]; ok {
		return best
	}
	locals := localSizes(a.Locals)
	var best map[string]uint64
	bestScore := -1
	for i, other := range c.summary.Awaits {
		score := 0
		if len(c.summary.Awaits) == len(c.future.Awaits) && &c.future.Awaits[i] == a {
			score += len(locals)
		}
		for label := range other {
			if _, shared := locals[label]; shared && strings.HasPrefix(label, string(Awaited)+" ") {
				score += 2 * len(locals)
			} else if shared {
				score++
			}
		}
		if score > bestScore {
			best, bestScore = other, score
		}
	}
	c.awaits[a] = best
	return best
}
