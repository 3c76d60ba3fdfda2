package main

import (
	"errors"
	"math"
	"strconv"
	"strings"
)

// megahertz is a flag for the frequency of a crystal. It holds hertz.
type megahertz uint64

func (m *megahertz) Type() string { return "MHz" }

func (m *megahertz) String() string { return strconv.FormatFloat(float64(*m)/1e6, 'g', -1, 64) }

func (m *megahertz) Set(text string) error {
	const least, most = 1, 50 // what an STM32F4 takes from an oscillator
	number := strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "mhz")
	mhz, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if inRange := least <= mhz && mhz <= most; err != nil || !inRange {
		return errors.New("want from 1 to 50 MHz, such as 25 or 12.288MHz")
	}
	*m = megahertz(math.Round(mhz * 1e6))
	return nil
}
