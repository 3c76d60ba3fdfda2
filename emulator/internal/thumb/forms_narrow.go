package thumb

// narrowForms are the 16-bit encodings (A5.2).
var narrowForms = []form{
	// Shift, add, subtract, move and compare (A5.2.1).
	{ADD, "0001 100m mmnn nddd", flagsOutside},
	{SUB, "0001 101m mmnn nddd", flagsOutside},
	{ADD, "0001 110i iinn nddd", flagsOutside},
	{SUB, "0001 111i iinn nddd", flagsOutside},
	{MOV, "000y ykkk kkmm mddd", flagsOutside},
	{MOV, "0010 0ddd iiii iiii", flagsOutside},
	{CMP, "0010 1nnn iiii iiii", flags},
	{ADD, "0011 0xxx iiii iiii", flagsOutside},
	{SUB, "0011 1xxx iiii iiii", flagsOutside},

	// Data processing (A5.2.2).
	{AND, "0100 0000 00mm mxxx", flagsOutside},
	{EOR, "0100 0000 01mm mxxx", flagsOutside},
	{LSL, "0100 0000 10mm mxxx", flagsOutside},
	{LSR, "0100 0000 11mm mxxx", flagsOutside},
	{ASR, "0100 0001 00mm mxxx", flagsOutside},
	{ADC, "0100 0001 01mm mxxx", flagsOutside},
	{SBC, "0100 0001 10mm mxxx", flagsOutside},
	{ROR, "0100 0001 11mm mxxx", flagsOutside},
	{TST, "0100 0010 00mm mnnn", flags},
	{RSB, "0100 0010 01nn nddd", flagsOutside},
	{CMP, "0100 0010 10mm mnnn", flags},
	{CMN, "0100 0010 11mm mnnn", flags},
	{ORR, "0100 0011 00mm mxxx", flagsOutside},
	{MUL, "0100 0011 01mm mxxx", flagsOutside},
	{BIC, "0100 0011 10mm mxxx", flagsOutside},
	{MVN, "0100 0011 11mm mddd", flagsOutside},

	// High registers, and branch and exchange (A5.2.3).
	{ADD, "0100 0100 xmmm mxxx", 0},
	{CMP, "0100 0101 nmmm mnnn", flags},
	{MOV, "0100 0110 dmmm mddd", 0},
	{BX, "0100 0111 0mmm m000", 0},
	{BLX, "0100 0111 1mmm m000", 0},

	// Loads and stores (A5.2.4).
	{LDR, "0100 1ttt iiii iiii", words | literal},
	{STR, "0101 000m mmnn nttt", 0},
	{STRH, "0101 001m mmnn nttt", 0},
	{STRB, "0101 010m mmnn nttt", 0},
	{LDRSB, "0101 011m mmnn nttt", 0},
	{LDR, "0101 100m mmnn nttt", 0},
	{LDRH, "0101 101m mmnn nttt", 0},
	{LDRB, "0101 110m mmnn nttt", 0},
	{LDRSH, "0101 111m mmnn nttt", 0},
	{STR, "0110 0iii iinn nttt", words},
	{LDR, "0110 1iii iinn nttt", words},
	{STRB, "0111 0iii iinn nttt", 0},
	{LDRB, "0111 1iii iinn nttt", 0},
	{STRH, "1000 0iii iinn nttt", halfwords},
	{LDRH, "1000 1iii iinn nttt", halfwords},
	{STR, "1001 0ttt iiii iiii", words | fromSP},
	{LDR, "1001 1ttt iiii iiii", words | fromSP},
	{STM, "1100 0nnn llll llll", writeback},
	{LDM, "1100 1nnn llll llll", 0},

	// Addresses.
	{ADR, "1010 0ddd iiii iiii", words},
	{ADD, "1010 1ddd iiii iiii", words | fromSP},

	// Miscellaneous (A5.2.5).
	{ADD, "1011 0000 0iii iiii", words | fromSP | toSP},
	{SUB, "1011 0000 1iii iiii", words | fromSP | toSP},
	{CBZ, "1011 00i1 iiii innn", halfwords},
	{CBNZ, "1011 10i1 iiii innn", halfwords},
	{SXTH, "1011 0010 00mm mddd", 0},
	{SXTB, "1011 0010 01mm mddd", 0},
	{UXTH, "1011 0010 10mm mddd", 0},
	{UXTB, "1011 0010 11mm mddd", 0},
	{PUSH, "1011 010l llll llll", fromSP | writeback},
	{POP, "1011 110l llll llll", fromSP | writeback},
	{CPS, "1011 0110 011- 00--", 0},
	{REV, "1011 1010 00mm mddd", 0},
	{REV16, "1011 1010 01mm mddd", 0},
	{REVSH, "1011 1010 11mm mddd", 0},
	{BKPT, "1011 1110 iiii iiii", 0},
	{YIELD, "1011 1111 0001 0000", 0},
	{WFE, "1011 1111 0010 0000", 0},
	{WFI, "1011 1111 0011 0000", 0},
	{SEV, "1011 1111 0100 0000", 0},
	{NOP, "1011 1111 ---- 0000", 0},
	{IT, "1011 1111 iiii iiii", 0},

	// Branches and the supervisor call (A5.2.6).
	{UDF, "1101 1110 iiii iiii", 0},
	{SVC, "1101 1111 iiii iiii", 0},
	{B, "1101 cccc iiii iiii", 0},
	{B, "1110 0iii iiii iiii", 0},
}
