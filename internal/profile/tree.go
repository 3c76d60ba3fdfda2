package profile

// A node is a chain of call sites.
type node uint32

const (
	root      node = iota // no callers
	truncated             // callers that there was no room for

	nodeBits = 20
)

// A tree holds each chain that has been seen, as its last call and the chain before.
type tree struct {
	edges []edge // by node
	nodes map[edge]node
}

type edge struct {
	parent   node
	returnTo uint32
}

func newTree() tree { return tree{edges: make([]edge, truncated+1), nodes: map[edge]node{}} }

// callee returns the chain that a call leads to, which is never the root.
//
// Recursion is folded: a call site that the chain already holds leads back to
// its first use. Mutual recursion can still make more chains than memory holds.
// Once the profile is full, a new chain keeps only its last call.
func (t *tree) callee(caller node, returnTo uint32, full bool) node {
	for n := caller; n > truncated; n = t.edges[n].parent {
		if t.edges[n].returnTo == returnTo {
			return n
		}
	}
	e := edge{caller, returnTo}
	if full && t.nodes[e] == 0 {
		e.parent = truncated
	}
	if t.nodes[e] == 0 {
		if len(t.edges) == 1<<nodeBits {
			return truncated
		}
		t.nodes[e], t.edges = node(len(t.edges)), append(t.edges, e)
	}
	return t.nodes[e]
}

// A key is a piece, with the chain and the label under which it ran. The zero key is not used.
type key uint64

const pieceBits = 63 - nodeBits - labelBits

func keyOf(n node, l label, id pieceID) key {
	return 1<<63 | key(n)<<(labelBits+pieceBits) | key(l)<<pieceBits | key(id)
}

func (k key) split() (node, label, pieceID) {
	return node(k>>(labelBits+pieceBits)) % (1 << nodeBits), label(k>>pieceBits) % (1 << labelBits), pieceID(k % (1 << pieceBits))
}

type count struct {
	key    key
	times  uint64
	callee node // where the piece's call leads, once that is known
}

// maxCounts bounds the profile, and with it the memory that pprof needs to read it.
const maxCounts = 1 << 17

type counts struct {
	all   []*count // in the order of first use
	byKey map[key]*count
	none  count

	// recent spares the map most lookups.
	recent [1 << recentBits]*count
}

const recentBits = 14

func (cs *counts) full() bool { return len(cs.all) >= maxCounts }

func (cs *counts) find(k key) *count {
	const goldenRatio = 0x9E37_79B9_7F4A_7C15
	slot := &cs.recent[k*goldenRatio>>(64-recentBits)]
	if c := *slot; c != nil && c.key == k {
		return c
	}
	c := cs.byKey[k]
	if c == nil {
		if cs.byKey == nil {
			cs.byKey = map[key]*count{}
		}
		c = &count{key: k}
		cs.byKey[k], cs.all = c, append(cs.all, c)
	}
	*slot = c
	return c
}
