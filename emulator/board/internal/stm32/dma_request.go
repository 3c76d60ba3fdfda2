package stm32

import (
	"slices"

	"github.com/embsim/embsim/internal/stm32data"
)

// A requestSink is where a route of the tables leads: a stream, a channel or the DMAMUX.
type requestSink interface {
	connect(r *request, route stm32data.Route)
}

// A requestServer is a stream or a channel, as a request sees it.
type requestServer interface {
	// update is called when the request has been raised or lowered.
	update()
	listensTo(r *request) bool

	// progress returns how many items it has yet to move, and how many it began with.
	progress() (left, total uint32)
	unsent() []byte
}

// A request is a peripheral's call for DMA. It stays raised until the peripheral lowers it,
// which most do when their data register is accessed.
type request struct {
	// changed, if set, is called when a stream has served the request, and when
	// one starts or stops listening to it.
	changed func(served bool)

	requestState
}

type requestState struct {
	raised  bool
	serving bool // the access to the peripheral that is in progress is the DMA's

	// servers are those that may be listening. The slice is replaced, and never changed.
	servers []requestServer `snapshot:"shared"`
}

func (r *request) attach(s requestServer) { r.servers = append(slices.Clip(r.servers), s) }

func (r *request) detach(s requestServer) {
	r.servers = slices.DeleteFunc(slices.Clone(r.servers), func(other requestServer) bool { return other == s })
}

func (r *request) set(raised bool) {
	if raised == r.raised {
		return
	}
	r.raised = raised
	for _, s := range r.servers {
		s.update()
	}
}

// listener returns the stream that would serve the request, or nil.
func (r *request) listener() requestServer {
	for _, s := range r.servers {
		if s.listensTo(r) {
			return s
		}
	}
	return nil
}

// heard reports whether a stream would serve the request.
func (r *request) heard() bool { return r.listener() != nil }

// endsWithin reports whether the stream that would serve the request has no more than so many items left.
func (r *request) endsWithin(items uint32) bool {
	s := r.listener()
	if s == nil {
		return false
	}
	left, _ := s.progress()
	return left <= items
}

// midTransfer reports whether a stream would serve the request, and has moved a part of its items.
func (r *request) midTransfer() bool {
	s := r.listener()
	if s == nil {
		return false
	}
	left, total := s.progress()
	return left != total && left != 0
}

// unsent returns the low byte of each item that a stream has yet to bring to the peripheral.
// It is empty for a circular transfer, which has no end.
func (r *request) unsent() []byte {
	if s := r.listener(); s != nil {
		return s.unsent()
	}
	return nil
}

func (r *request) notify(served bool) {
	if r.changed != nil {
		r.changed(served)
	}
}

// firstRaised returns the first of some requests that waits to be served, or nil.
func firstRaised(all []*request) *request {
	for _, r := range all {
		if r.raised {
			return r
		}
	}
	return nil
}
