package thumb

// controlForms are the 32-bit branches and system instructions (A5.3.4).
var controlForms = []form{
	{MSR, "1111 0011 1000 nnnn 1000 bb00 iiii iiii", 0},
	{MRS, "1111 0011 1110 1111 1000 dddd iiii iiii", 0},
	{YIELD, "1111 0011 1010 1111 1000 0000 0000 0001", 0},
	{WFE, "1111 0011 1010 1111 1000 0000 0000 0010", 0},
	{WFI, "1111 0011 1010 1111 1000 0000 0000 0011", 0},
	{SEV, "1111 0011 1010 1111 1000 0000 0000 0100", 0},
	{DBG, "1111 0011 1010 1111 1000 0000 1111 iiii", 0},
	{NOP, "1111 0011 1010 1111 1000 0000 ---- ----", 0},
	{CLREX, "1111 0011 1011 1111 1000 1111 0010 1111", 0},
	{DSB, "1111 0011 1011 1111 1000 1111 0100 iiii", 0},
	{DMB, "1111 0011 1011 1111 1000 1111 0101 iiii", 0},
	{ISB, "1111 0011 1011 1111 1000 1111 0110 iiii", 0},
	{UDF, "1111 0111 1111 iiii 1010 iiii iiii iiii", 0},
	{Undefined, "1111 0-11 1--- ---- 10-0 ---- ---- ----", 0},
	{B, "1111 0icc ccii iiii 10j0 jiii iiii iiii", 0},
	{B, "1111 0iii iiii iiii 10j1 jiii iiii iiii", 0},
	{BL, "1111 0iii iiii iiii 11j1 jiii iiii iiii", 0},
}
