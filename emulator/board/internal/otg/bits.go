package otg

// The offsets of the groups of registers, and of those that are named outside the table.
const (
	gotgctlOffset = 0x000
	gotgintOffset = 0x004
	grstctlOffset = 0x010
	gintstsOffset = 0x014
	grxstsrOffset = 0x01C
	dstsOffset    = 0x808
	daintOffset   = 0x818

	txSizeRegisters = 0x100 // HPTXFSIZ, and then DIEPTXF1 and so on
	hostRegisters   = 0x400
	deviceRegisters = 0x800
	inRegisters     = 0x900
	outRegisters    = 0xB00
	fifoWindow      = 0x1000 // the offset of the first, and the size of each

	// Within an endpoint's registers.
	ctlOffset      = 0x00
	intOffset      = 0x08
	tsizOffset     = 0x10
	dmaOffset      = 0x14
	txfstsOffset   = 0x18
	endpointStride = 0x20
)

// In the global registers.
const (
	otgctlCIDSTS = 1 << 16
	otgctlBSVLD  = 1 << 19

	// Later releases have these, by which firmware says what the comparators of VBUS would.
	otgctlOverrides = 0x3F << 2
	otgctlBVALOEN   = 1 << 6
	otgctlBVALOVAL  = 1 << 7
	otgintSEDET     = 1 << 2

	ahbGINT    = 1 << 0
	ahbDMAEN   = 1 << 5
	ahbTXFELVL = 1 << 7

	usbPHYSEL = 1 << 6
	usbFHMOD  = 1 << 29

	rstCSRST    = 1 << 0
	rstHSRST    = 1 << 1
	rstRXFFLSH  = 1 << 4
	rstTXFFLSH  = 1 << 5
	rstTXFNUM   = 0x1F << 6
	rstAHBIDL   = 1 << 31
	rstCommands = rstCSRST | rstHSRST | rstRXFFLSH | rstTXFFLSH

	ccfgPWRDWN     = 1 << 16 // 1 turns the transceiver on
	ccfgVBUSBSEN   = 1 << 19
	ccfgSOFOUTEN   = 1 << 20
	ccfgNOVBUSSENS = 1 << 21
	ccfgVBDEN      = 1 << 21 // in later releases

	pcgcSTPPCLK = 1 << 0
	pcgcPHYSUSP = 1 << 4

	// In each register that places a FIFO. Both are counts of words.
	fifoStart = 0xFFFF
	fifoDepth = 0xFFFF << 16
)

// In GINTSTS and GINTMSK.
const (
	intCMOD         = 1 << 0
	intMMIS         = 1 << 1
	intOTGINT       = 1 << 2
	intSOF          = 1 << 3
	intRXFLVL       = 1 << 4
	intNPTXFE       = 1 << 5
	intGINAKEFF     = 1 << 6
	intGONAKEFF     = 1 << 7
	intESUSP        = 1 << 10
	intUSBSUSP      = 1 << 11
	intUSBRST       = 1 << 12
	intENUMDNE      = 1 << 13
	intISOODRP      = 1 << 14
	intEOPF         = 1 << 15
	intIEPINT       = 1 << 18
	intOEPINT       = 1 << 19
	intIISOIXFR     = 1 << 20
	intINCOMPISOOUT = 1 << 21
	intPTXFE        = 1 << 26
	intSRQINT       = 1 << 30
	intWKUPINT      = 1 << 31
)

// In GRXSTSR and GRXSTSP.
const (
	rxEPNUM  = 0xF
	rxBCNT   = 0x7FF << 4
	rxDPID   = 3 << 15
	rxPKTSTS = 0xF << 17
	rxFRMNUM = 0xF << 21

	rxData1 = 2 << 15 // in DPID

	// The values of PKTSTS, in their place.
	rxGlobalNAK = 1 << 17
	rxOutData   = 2 << 17
	rxOutDone   = 3 << 17
	rxSetupDone = 4 << 17
	rxSetupData = 6 << 17
)

// In the device's registers.
const (
	dcfgDSPD  = 3
	dcfgDAD   = 0x7F << 4
	dcfgPFIVL = 3 << 11

	dctlRWUSIG = 1 << 0
	dctlSDIS   = 1 << 1
	dctlGINSTS = 1 << 2
	dctlGONSTS = 1 << 3
	dctlSGINAK = 1 << 7
	dctlCGINAK = 1 << 8
	dctlSGONAK = 1 << 9
	dctlCGONAK = 1 << 10

	dstsSUSPSTS = 1 << 0
	dstsENUMSPD = 3 << 1 // all ones is full speed
	dstsFNSOF   = 0x3FFF << 8

	// In DAINT, DEACHINT and their masks. Endpoint n has bit n of each half.
	allIn  = 0xFFFF
	allOut = 0xFFFF << 16
	in1    = 1 << 1
	out1   = 1 << 17
)

// In an endpoint's registers.
const (
	epMPSIZ  = 0x7FF
	ep0MPSIZ = 3
	epUSBAEP = 1 << 15
	epDPID   = 1 << 16 // for an isochronous endpoint it is EONUM, which chooses odd frames
	epNAKSTS = 1 << 17
	epEPTYP  = 3 << 18
	epSTALL  = 1 << 21
	epTXFNUM = 0xF << 22
	epCNAK   = 1 << 26
	epSNAK   = 1 << 27
	epSD0PID = 1 << 28
	epSD1PID = 1 << 29
	epEPDIS  = 1 << 30
	epEPENA  = 1 << 31

	epIsochronous = 1 << 18 // in EPTYP

	epXFRC    = 1 << 0
	epEPDISD  = 1 << 1
	epAHBERR  = 1 << 2
	epSTUP    = 1 << 3 // OUT
	epOTEPDIS = 1 << 4 // OUT
	epITTXFE  = 1 << 4 // IN
	epINEPNE  = 1 << 6 // IN
	epTXFE    = 1 << 7 // IN
	epNAK     = 1 << 13

	sizXFRSIZ  = 0x7FFFF
	sizPKTCNT  = 0x3FF << 19
	sizSTUPCNT = 3 << 29
	siz0XFRSIZ = 0x7F
)
