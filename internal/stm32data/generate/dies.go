package main

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// cortexM4 matches the crate's names for the parts that we want, and captures the line and the
// letters for the pin count and the size of flash. The STM32WB0 has a Cortex-M0+.
var cortexM4 = regexp.MustCompile(`^(stm32(?:f3..|f4..|g4..|l4..|wb[1-9].|wl..))(..)(?:-cm4)?$`)

// The tables have the connections and the registers only of the peripherals that embsim models.
// Of the others they have the names and the addresses.
var (
	isConnected      = regexp.MustCompile(`^(ADC|(FD)?CAN|CRC|CRS|DAC|DBGMCU|DMA\d$|DMAMUX|EXTI|FLASH|GPIO|HSEM|(FMP)?I2C|[IW]WDG|(LP)?TIM|PWR|RCC|RNG|RTC|SPI|SYSCFG|(LP)?US?ART|USB)`).MatchString
	hasRegisterTable = regexp.MustCompile(`^(adc|adccommon|b?dma|can|crc|crs|dac|dbgmcu|dmamux|flash|(fmp)?i2c|gpio|[iw]wdg|lptim|pwr|rcc|rng|rtc|spi|syscfg|tamp|timer|usart|usb)_`).MatchString
)

// A die is the parts of a line that have the same peripherals inside. It has every peripheral and
// pin that any of their packages brings out. Only lines of the STM32F3 have several, which differ in their interrupts.
type die struct {
	name, line  string
	parts       []part
	interrupts  map[string]uint32
	shapes      []string // of its parts' vector tables
	channels    rows
	peripherals map[string]*peripheral
}

type part struct {
	letters        string
	memories       string // as rows of the table
	flash, ramsEnd uint32
}

type peripheral struct {
	address uint32
	version string // such as usart_v4; "" if the crate does not describe its registers
	block   string
	rows    rows
}

// rows holds the words of each row of a table, by the words that the row begins with.
type rows map[string][]string

// add adds the words that the row does not have yet.
func (r rows) add(key string, words ...string) {
	for _, word := range words {
		if !slices.Contains(r[key], word) {
			r[key] = append(r[key], word)
		}
	}
}

func (r rows) String() string {
	var b strings.Builder
	for _, key := range slices.Sorted(maps.Keys(r)) {
		fmt.Fprintln(&b, key, strings.Join(r[key], " "))
	}
	return b.String()
}

// readDies returns them by line, and within a line from the smallest flash to the largest.
func readDies(source string) ([]*die, error) {
	folders, err := os.ReadDir(filepath.Join(source, "chips"))
	if err != nil {
		return nil, err
	}
	byKey, shared := map[string]*die{}, map[string]map[string]*value{}
	for _, folder := range folders {
		name := cortexM4.FindStringSubmatch(folder.Name())
		if name == nil {
			continue
		}
		metadata, statics, err := readChip(filepath.Join(source, "chips", folder.Name()), shared)
		if err != nil {
			return nil, err
		}
		interrupts := map[string]uint32{}
		for _, irq := range statics["INTERRUPTS"].items {
			interrupts[irq.str("name")] = irq.num("number")
		}
		key := name[1]
		if strings.HasPrefix(key, "stm32f3") {
			key += fmt.Sprint(interrupts)
		}
		if byKey[key] == nil {
			byKey[key] = &die{line: strings.ToUpper(name[1]), interrupts: map[string]uint32{}, channels: rows{}, peripherals: map[string]*peripheral{}}
		}
		if err := byKey[key].add(newPart(strings.ToUpper(name[2]), metadata), interrupts, statics); err != nil {
			return nil, fmt.Errorf("%s: %w", folder.Name(), err)
		}
	}
	return nameDies(slices.Collect(maps.Values(byKey))), nil
}

// readChip returns a part's own metadata, and the statics of the file that it shares with others.
func readChip(folder string, shared map[string]map[string]*value) (*value, map[string]*value, error) {
	path := filepath.Join(folder, "metadata.rs")
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, nil, err
	}
	own, err := readStatics(path)
	if err != nil {
		return nil, nil, err
	}
	included := filepath.Join(folder, string(regexp.MustCompile(`\.\./metadata_\d+\.rs`).Find(text)))
	if shared[included] == nil {
		shared[included], err = readStatics(included)
	}
	return own["METADATA"], shared[included], err
}

// nameDies names each die for its line, and if that has several, for its largest flash as ST's headers do.
func nameDies(dies []*die) []*die {
	inLine := map[string]int{}
	for _, d := range dies {
		slices.SortFunc(d.parts, func(a, b part) int { return cmp.Or(cmp.Compare(a.flash, b.flash), cmp.Compare(a.letters, b.letters)) })
		inLine[d.line]++
	}
	for _, d := range dies {
		if d.name = strings.ToLower(d.line); inLine[d.line] > 1 {
			d.name += "x" + strings.ToLower(d.largest().letters[1:])
		}
	}
	slices.SortFunc(dies, func(a, b *die) int {
		return cmp.Or(cmp.Compare(a.line, b.line), cmp.Compare(a.largest().flash, b.largest().flash), cmp.Compare(a.largest().letters, b.largest().letters))
	})
	return dies
}

func (d *die) largest() part { return d.parts[len(d.parts)-1] }

func newPart(letters string, metadata *value) part {
	const sram = 0x20000000
	p := part{letters: letters, ramsEnd: sram}
	for i, layout := range metadata.list("memory") {
		p.memories += "layout\n"
		for _, m := range layout.items {
			name, base, size := m.str("name"), m.num("address"), m.num("size")
			p.memories += fmt.Sprintf("memory %s %#x %#x", name, base, size)
			if settings := m.get("settings"); settings != nil {
				p.memories += fmt.Sprintf(" %d %d", settings.num("erase_size"), settings.num("write_size"))
			}
			p.memories += "\n"
			if i == 0 && strings.HasPrefix(name, "BANK") {
				p.flash += size
			}
			if base == p.ramsEnd {
				p.ramsEnd += size
			}
		}
	}
	return p
}

func (d *die) add(p part, interrupts map[string]uint32, statics map[string]*value) error {
	d.parts = append(d.parts, p)
	maps.Copy(d.interrupts, interrupts)
	if shape := shapeOf(vectors(interrupts)); !slices.Contains(d.shapes, shape) {
		d.shapes = append(d.shapes, shape)
	}
	for _, c := range statics["DMA_CHANNELS"].items {
		if mux := c.get("dmamux_channel"); mux != nil {
			d.channels.add("channel "+c.str("name"), mux.text)
		} else {
			d.channels.add("channel "+c.str("name"), "-")
		}
	}
	for _, v := range statics["PERIPHERALS"].items {
		next := peripheral{address: v.num("address"), rows: rows{}}
		if r := v.get("registers"); r != nil {
			next.version, next.block = r.str("kind")+"_"+r.str("version"), r.str("block")
		}
		name := v.str("name")
		known := cmp.Or(d.peripherals[name], &next)
		if known.address != next.address || known.version != next.version || known.block != next.block {
			return fmt.Errorf("%s differs from that of the other parts of its die", name)
		}
		d.peripherals[name] = known
		if isConnected(name) {
			known.addClocks(v.get("rcc"))
			known.addConnections(v, d.interrupts)
		}
	}
	return nil
}

func (p *peripheral) addClocks(rcc *value) {
	if rcc == nil {
		return
	}
	field := func(v *value) string { return v.str("register") + "." + v.str("field") }
	p.rows.add("bus", rcc.str("bus_clock"))
	if kernel := rcc.get("kernel_clock"); kernel.text == "Mux" {
		p.rows.add("mux", field(kernel.items[0]))
	} else {
		p.rows.add("kernel", kernel.items[0].text)
	}
	for _, key := range []string{"enable", "reset"} {
		if v := rcc.get(key); v != nil {
			p.rows.add(key, field(v))
		}
	}
}

func (p *peripheral) addConnections(v *value, interrupts map[string]uint32) {
	for _, pin := range v.list("pins") {
		if strings.HasPrefix(v.str("name"), "GPIO") {
			break // a port lists its own pins
		}
		word := pin.str("pin")
		if af := pin.get("af"); af != nil {
			word += ":" + af.text
		}
		p.rows.add("pin "+pin.str("signal"), word)
	}
	for _, route := range v.list("dma_channels") {
		word := cmp.Or(route.str("channel"), route.str("dmamux"))
		if request := route.get("request"); request != nil {
			word += ":" + request.text
		}
		parts := []string{word}
		for _, remap := range route.list("remap") {
			parts = append(parts, fmt.Sprintf("%s.%s=%d", remap.str("register"), remap.str("field"), remap.num("value")))
		}
		p.rows.add("dma "+route.str("signal"), strings.Join(parts, "/"))
	}
	for _, irq := range v.list("interrupts") {
		p.rows.add("irq "+irq.str("signal"), fmt.Sprint(interrupts[irq.str("interrupt")]))
	}
	for _, trigger := range v.list("triggers") {
		p.rows.add("trigger "+trigger.str("signal"), trigger.str("source"))
	}
}

// versions returns those of its peripherals' registers.
func (d *die) versions() (all []string) {
	for _, p := range d.peripherals {
		if p.version != "" {
			all = append(all, p.version)
		}
	}
	return all
}

// vectors returns the name of each interrupt by its number, with a dash for a number that has none.
func vectors(interrupts map[string]uint32) []string {
	names := slices.Repeat([]string{"-"}, int(slices.Max(slices.Collect(maps.Values(interrupts))))+1)
	for _, name := range slices.Sorted(maps.Keys(interrupts)) {
		names[interrupts[name]] = name
	}
	return names
}

// shapeOf returns a character for each interrupt: 1 if the part has it, and otherwise 0.
func shapeOf(vectors []string) string {
	shape := []byte(strings.Repeat("1", len(vectors)))
	for n, name := range vectors {
		if name == "-" {
			shape[n] = '0'
		}
	}
	return string(shape)
}

func (d *die) indexRow() string {
	var letters []string
	for _, p := range d.parts {
		letters = append(letters, p.letters)
	}
	return fmt.Sprintf("%s %s %s %#x %s\n", d.name, d.line, strings.Join(letters, ","), d.largest().ramsEnd, strings.Join(d.shapes, ","))
}

func (d *die) table() string {
	var b strings.Builder
	fmt.Fprintln(&b, "vectors", strings.Join(vectors(d.interrupts), " "))
	b.WriteString(d.channels.String())

	sharing := rows{}
	for _, p := range d.parts {
		sharing.add(p.memories, p.letters)
	}
	for _, p := range d.parts {
		if letters := sharing[p.memories]; letters[0] == p.letters {
			fmt.Fprintf(&b, "\nparts %s\n%s", strings.Join(letters, " "), p.memories)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(d.peripherals)) {
		p := d.peripherals[name]
		fmt.Fprintf(&b, "\n%s\n%s", strings.TrimSpace(fmt.Sprintf("peripheral %s %#x %s %s", name, p.address, p.version, p.block)), p.rows)
	}
	return b.String()
}
