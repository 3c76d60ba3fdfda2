package profile

import (
	"cmp"
	"compress/gzip"
	"fmt"
	"io"
	"maps"
	"slices"

	pprof "github.com/google/pprof/profile"

	"github.com/embsim/embsim/emulator/cpu"
	"github.com/embsim/embsim/firmware"
	"github.com/embsim/embsim/internal/debug/backtrace"
	"github.com/embsim/embsim/internal/text/terminal"
)

// A place is what one sample is for.
type place struct {
	site

	pc uint32
}

type amount struct{ instructions, cycles int64 }

// Write ends the profile at the present cycle, and writes it in pprof's format.
func (p *Profiler) Write(w io.Writer, exceptionName func(cpu.Exception) string) error {
	p.settle()
	c := p.counter
	if !c.asleep {
		c.fill(stall, p.m.Cycles())
	}
	b, amounts := newBuilder(p, exceptionName), c.amounts()
	b.profile.Sample = make([]*pprof.Sample, 0, len(amounts))
	for _, a := range amounts {
		b.sample(b.location(a.label, a.pc), a.site, a.amount)
	}
	for l, gaps := range c.gaps {
		for g, cycles := range gaps {
			if cycles != 0 {
				b.sample(b.named(gap(g).String()), site{label: label(l)}, amount{cycles: int64(cycles)})
			}
		}
	}
	// The default level of compression would take longer than all the rest.
	compressor, _ := gzip.NewWriterLevel(w, gzip.BestSpeed)
	return cmp.Or(b.profile.WriteUncompressed(compressor), compressor.Close())
}

type amountAt struct {
	place
	amount
}

// amounts returns what each place has taken, in the order of their sites and then of their addresses.
func (c *counter) amounts() (all []amountAt) {
	bySite := map[site][]amountAt{}
	for k, n := range c.counts {
		list := bySite[k.site]
		for _, in := range k.piece.code {
			list = append(list, amountAt{place{k.site, in.pc}, amount{int64(n.times), int64(n.times) * int64(in.cycles)}})
		}
		bySite[k.site] = list
	}
	for _, s := range slices.SortedFunc(maps.Keys(bySite), compareSites) {
		slices.SortFunc(bySite[s], func(a, b amountAt) int { return cmp.Compare(a.pc, b.pc) })
		for _, a := range bySite[s] {
			if last := len(all) - 1; last >= 0 && all[last].place == a.place {
				all[last].instructions += a.instructions
				all[last].cycles += a.cycles
			} else {
				all = append(all, a)
			}
		}
	}
	return all
}

func compareSites(a, b site) int {
	return cmp.Or(cmp.Compare(a.label, b.label), cmp.Compare(a.node, b.node))
}

// A codeAddress is an address in one program. Another may have had other code there.
type codeAddress struct {
	image *firmware.Image
	addr  uint32
}

type builder struct {
	*Profiler

	exceptionName func(cpu.Exception) string

	profile   *pprof.Profile
	locations map[codeAddress]*pprof.Location
	pseudo    map[string]*pprof.Location
	functions map[[2]string]*pprof.Function
	tags      map[label]map[string][]string

	// Samples come site by site. The zero site has no callers.
	lastSite    site
	lastCallers []*pprof.Location
}

func newBuilder(p *Profiler, exceptionName func(cpu.Exception) string) *builder {
	return &builder{
		Profiler:      p,
		exceptionName: exceptionName,
		locations:     map[codeAddress]*pprof.Location{},
		pseudo:        map[string]*pprof.Location{},
		functions:     map[[2]string]*pprof.Function{},
		tags:          map[label]map[string][]string{},
		profile: &pprof.Profile{
			SampleType:        []*pprof.ValueType{{Type: "instructions", Unit: "count"}, {Type: "cycles", Unit: "count"}},
			DefaultSampleType: "cycles",
			PeriodType:        &pprof.ValueType{Type: "cycles", Unit: "count"},
			Period:            1,
			DurationNanos:     int64(p.m.Now()),
			Mapping: []*pprof.Mapping{{
				ID: 1, Limit: 1 << 32, File: terminal.Safe(p.image.Name),
				HasFunctions: true, HasFilenames: true, HasLineNumbers: true, HasInlineFrames: true,
			}},
		},
	}
}

func (b *builder) sample(leaf *pprof.Location, at site, a amount) {
	b.profile.Sample = append(b.profile.Sample, &pprof.Sample{
		Location: slices.Concat([]*pprof.Location{leaf}, b.callers(at)),
		Value:    []int64{a.instructions, a.cycles},
		Label:    b.tagsOf(at.label),
	})
}

// callers returns the stack of a site, innermost first. It is valid until the next call.
func (b *builder) callers(at site) []*pprof.Location {
	if at == b.lastSite {
		return b.lastCallers
	}
	stack, n, edges := b.lastCallers[:0], at.node, b.counter.tree.edges
	for ; n > truncated; n = edges[n].parent {
		stack = append(stack, b.location(at.label, edges[n].returnTo-1)) // inside the call
	}
	if n != root {
		stack = append(stack, b.named("[more callers]"))
	}
	b.lastSite, b.lastCallers = at, stack
	return stack
}

func (b *builder) tagsOf(l label) map[string][]string {
	if b.tags[l] == nil {
		switch in := b.labels[l]; {
		case in.Task != nil:
			b.tags[l] = map[string][]string{"task": {terminal.Safe(in.Task.String())}}
		case in.Exception != 0:
			b.tags[l] = map[string][]string{"interrupt": {terminal.Safe(b.exceptionName(in.Exception))}}
		}
	}
	return b.tags[l]
}

func (b *builder) location(in label, addr uint32) *pprof.Location {
	key := codeAddress{b.labels[in].image, addr}
	if b.locations[key] == nil {
		l := b.newLocation(addr)
		for _, f := range backtrace.New(key.image, b.m).Resolve([]backtrace.Site{{Addr: addr}}).Frames {
			name := cmp.Or(f.Function, fmt.Sprintf("%#08x", addr))
			l.Line = append(l.Line, pprof.Line{
				Function: b.function(name, f.File),
				Line:     int64(f.Line),
				Column:   int64(f.Column),
			})
		}
		b.locations[key] = l
	}
	return b.locations[key]
}

// named returns a location that is no code.
func (b *builder) named(name string) *pprof.Location {
	if b.pseudo[name] == nil {
		b.pseudo[name] = b.newLocation(0)
		b.pseudo[name].Line = []pprof.Line{{Function: b.function(name, "")}}
	}
	return b.pseudo[name]
}

func (b *builder) newLocation(addr uint32) *pprof.Location {
	l := &pprof.Location{ID: uint64(len(b.profile.Location) + 1), Mapping: b.profile.Mapping[0], Address: uint64(addr)}
	b.profile.Location = append(b.profile.Location, l)
	return l
}

// function leaves SystemName empty. Given one, pprof would take the name for C++
// and drop all that lies in angle brackets, which in Rust is the type.
func (b *builder) function(name, file string) *pprof.Function {
	id := [2]string{name, file}
	if b.functions[id] == nil {
		b.functions[id] = &pprof.Function{
			ID:       uint64(len(b.profile.Function) + 1),
			Name:     terminal.Safe(name),
			Filename: terminal.Safe(file),
		}
		b.profile.Function = append(b.profile.Function, b.functions[id])
	}
	return b.functions[id]
}
