package shared

// Limits of a [Cache].
const (
	MaxLines = 1 << 18
	MaxSets  = 256
	MaxWays  = 256
	LogSize  = 1 << 16
)

// A Cache is the state of a least-recently-used cache in front of flash. It has
// one set, or sets of two ways.
//
// A line is present if it was last used no earlier than its set's floor. So a
// lookup never stores through an address that it has had to load, which hosts
// that guard against speculation punish, and a miss searches nothing.
type Cache struct {
	Clock   uint64 // counts the lookups
	SetMask uint32 // a line's set is the low bits of its number

	// Floor is the time of each set's oldest line. With two ways it follows from
	// Last, the time of the newest. With one set it moves up through Log, past
	// the lines that have been used again since.
	Floor, Last [MaxSets]uint64
	Log         [LogSize]uint32 // the line used at each time

	// Used is the time of each line's last use. The numbers from MaxLines on are
	// stand-ins that fill an empty cache.
	Used [MaxLines + MaxWays]uint64
}

// Has reports whether a line is present.
func (c *Cache) Has(line uint32) bool { return c.Used[line] >= c.Floor[line&c.SetMask%MaxSets] }

// Touch uses a line. In a cache of one set, [Cache.Evict] must first make room
// for one that is absent.
func (c *Cache) Touch(line uint32) {
	set := line & c.SetMask % MaxSets
	if c.SetMask != 0 && c.Used[line] != c.Last[set] {
		c.Floor[set] = c.Last[set]
	}
	c.Used[line] = c.Clock
	c.Last[set] = c.Clock
	c.Log[c.Clock%LogSize] = line
	c.Clock++
}

// Evict drops the oldest line from a cache of one set, and returns it.
func (c *Cache) Evict() uint32 {
	for {
		time := c.Floor[0]
		c.Floor[0]++
		if line := c.Log[time%LogSize]; c.Used[line] == time {
			return line
		}
	}
}
