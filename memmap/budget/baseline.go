package budget

import (
	"fmt"
	"maps"
)

// smallFuture is the size below which a stored baseline leaves a nested future
// out. It keeps the file short, and a future that outgrows it is still named.
const smallFuture = 64

// A Baseline is what one build takes of RAM, as another build is compared with
// it. It holds no address, hash or line, since a change in those is no change.
type Baseline struct {
	FreeStack *uint64                   `toml:"free_stack"`
	Regions   map[string]uint64         `toml:"regions"` // the bytes in use
	Sections  map[string]uint64         `toml:"sections"`
	Tasks     map[string]TaskBaseline   `toml:"tasks"`
	Statics   map[string]uint64         `toml:"statics"`
	Futures   map[string]FutureBaseline `toml:"futures"`
}

// TaskBaseline is a pool's part of a [Baseline].
type TaskBaseline struct {
	Size     *uint64 `toml:"size" json:"size"`
	Section  string  `toml:"section" json:"section"`
	PoolSize *uint64 `toml:"pool_size" json:"pool_size"`
	Header   *uint64 `toml:"header" json:"header_size"`
	Future   *uint64 `toml:"future" json:"future_size"`
}

// FutureBaseline is a future's part of a [Baseline]: the sizes of its locals.
type FutureBaseline struct {
	Size      uint64              `toml:"size"`
	Arguments map[string]uint64   `toml:"arguments"`
	Awaits    []map[string]uint64 `toml:"awaits"`
}

// Baseline returns the report's baseline, as `embsim check --update` stores it.
func (r *Report) Baseline() *Baseline {
	b := r.summary()
	for _, region := range r.Regions {
		if !region.RAM {
			delete(b.Regions, region.Name)
		}
	}
	b.Sections = sectionSizes(r.ramSections())
	maps.DeleteFunc(b.Futures, func(key string, f FutureBaseline) bool {
		_, isTask := b.Tasks[key]
		return f.Size < smallFuture && !isTask
	})
	return b
}

// summary is a baseline with nothing left out.
func (r *Report) summary() *Baseline {
	b := &Baseline{
		FreeStack: r.Stack.Free,
		Regions:   map[string]uint64{},
		Sections:  sectionSizes(r.Sections),
		Tasks:     map[string]TaskBaseline{},
		Statics:   map[string]uint64{},
		Futures:   map[string]FutureBaseline{},
	}
	for _, region := range r.Regions {
		b.Regions[region.Name] = region.Used
	}
	for name, p := range r.poolsByName() {
		b.Tasks[name] = TaskBaseline{Size: p.Size, Section: p.Section, PoolSize: p.PoolSize, Header: p.HeaderSize, Future: p.FutureSize}
	}
	for _, s := range r.Statics {
		b.Statics[s.Name] += s.Size
	}
	for _, f := range r.Futures {
		summary := FutureBaseline{Size: f.Size, Arguments: map[string]uint64{}}
		for _, l := range f.Arguments {
			summary.Arguments[l.Name] += l.Size
		}
		for _, a := range f.Awaits {
			summary.Awaits = append(summary.Awaits, localSizes(a.Locals))
		}
		b.Futures[f.key] = summary
	}
	return b
}

// poolsByName numbers tasks that share a path, as two blocks of one function
// or two versions of one crate can make them.
func (r *Report) poolsByName() map[string]*Pool {
	pools := make(map[string]*Pool, len(r.Pools))
	count := make(map[string]int)
	for i := range r.Pools {
		name := r.Pools[i].Name()
		count[name]++
		if count[name] > 1 {
			name = fmt.Sprintf("%s #%d", name, count[name])
		}
		pools[name] = &r.Pools[i]
	}
	return pools
}

func sectionSizes(sections []Section) map[string]uint64 {
	sizes := make(map[string]uint64)
	for _, s := range sections {
		if s.Region != "" {
			sizes[s.Name] += s.Size
		}
	}
	return sizes
}

// localSizes leaves out the arguments, which every await has.
func localSizes(locals []Local) map[string]uint64 {
	sizes := make(map[string]uint64)
	for _, l := range locals {
		if l.Role != Argument {
			sizes[l.label()] += l.Size
		}
	}
	return sizes
}
