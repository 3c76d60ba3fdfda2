package otg

import (
	"slices"
	"strconv"

	"github.com/embsim/embsim/emulator/device"
)

// The features that are not modelled, as warnings name them.
const (
	hostFeature = "host mode"
	ulpiFeature = "ULPI transceiver"
)

type fields = []device.Field

func plain(name string, bits uint32) fields { return fields{device.Plain(name, bits)} }

// ifHighSpeed adds the fields that only a high-speed core has.
func (c *Core) ifHighSpeed(common fields, more ...device.Field) fields {
	if c.config.HighSpeed {
		return append(common, more...)
	}
	return common
}

func (c *Core) declareRegisters() {
	c.Declare(slices.Concat(c.coreRegisters(), c.fifoRegisters(), c.deviceRegisters(), c.inRegisters(), c.outRegisters())...)
}

func (c *Core) coreRegisters() []device.Register {
	const (
		ulpiSettings = 1<<4 | 1<<15 | 0x1FF<<17
		maskable     = 0xF77EFCFE
	)
	rows := []device.Register{
		{
			Name: "GOTGCTL", Offset: gotgctlOffset, Reset: otgctlCIDSTS, Value: &c.gotgctl,
			Fields: fields{
				device.NotModelled("SRQ", 1<<1, "session request protocol"), device.NotModelled("HNPRQ", 1<<9, "host negotiation protocol"),
				device.Plain("HSHNPEN", 1<<10), device.Plain("DHNPEN", 1<<11), device.ReadOnly("CIDSTS", otgctlCIDSTS), device.ReadOnly("BSVLD", otgctlBSVLD),
				device.Plain("overrides", otgctlOverrides),
			},
			Peek: func() uint32 { return c.gotgctl | device.Bits(c.session, otgctlBSVLD) },
		},
		{Name: "GOTGINT", Offset: gotgintOffset, Value: &c.gotgint, Fields: fields{device.OneClears("SEDET", otgintSEDET)}},
		{
			Name: "GAHBCFG", Offset: 0x008, Value: &c.gahbcfg,
			Fields: c.ifHighSpeed(
				fields{device.Plain("GINT", ahbGINT), device.Plain("TXFELVL", ahbTXFELVL), device.Plain("PTXFELVL", 1<<8)},
				device.Plain("HBSTLEN", 0xF<<1), device.Plain("DMAEN", ahbDMAEN)),
		},
		{
			Name: "GUSBCFG", Offset: 0x00C, Reset: 5<<10 | device.Bits(!c.config.HighSpeed, usbPHYSEL), Value: &c.gusbcfg,
			Fields: c.ifHighSpeed(
				fields{
					device.Plain("TOCAL", 7), device.Plain("SRPCAP", 1<<8), device.Plain("HNPCAP", 1<<9), device.Plain("TRDT", 0xF<<10),
					device.NotModelled("FHMOD", usbFHMOD, hostFeature), device.Plain("FDMOD", 1<<30),
				},
				device.Plain("PHYSEL", usbPHYSEL), device.Plain("ULPI", ulpiSettings)),
		},
		{
			Name: "GRSTCTL", Offset: grstctlOffset, Reset: rstAHBIDL, Value: &c.grstctl, OnWrite: c.command,
			Fields: fields{
				device.WriteOnly("CSRST", rstCSRST), device.WriteOnly("HSRST", rstHSRST), device.WriteOnly("RXFFLSH", rstRXFFLSH),
				device.WriteOnly("TXFFLSH", rstTXFFLSH), device.Plain("TXFNUM", rstTXFNUM), device.ReadOnly("AHBIDL", rstAHBIDL),
			},
		},
		{
			Name: "GINTSTS", Offset: gintstsOffset, Reset: intNPTXFE | intPTXFE, Value: &c.gintsts, Peek: c.coreFlags,
			Fields: fields{
				device.ReadOnly("CMOD", intCMOD), device.OneClears("MMIS", intMMIS), device.ReadOnly("OTGINT", intOTGINT), device.OneClears("SOF", intSOF),
				device.ReadOnly("RXFLVL", intRXFLVL), device.ReadOnly("GINAKEFF", intGINAKEFF), device.ReadOnly("GONAKEFF", intGONAKEFF),
				device.OneClears("ESUSP", intESUSP), device.OneClears("USBSUSP", intUSBSUSP), device.OneClears("USBRST", intUSBRST),
				device.OneClears("ENUMDNE", intENUMDNE), device.OneClears("ISOODRP", intISOODRP), device.OneClears("EOPF", intEOPF),
				device.ReadOnly("IEPINT", intIEPINT), device.ReadOnly("OEPINT", intOEPINT), device.OneClears("IISOIXFR", intIISOIXFR),
				device.OneClears("INCOMPISOOUT", intINCOMPISOOUT), device.OneClears("SRQINT", intSRQINT), device.OneClears("WKUPINT", intWKUPINT),
			},
		},
		{
			Name: "GINTMSK", Offset: 0x018, Value: &c.gintmsk, Fields: plain("masks", maskable),
			OnWrite: func(_, written uint32) {
				if written != 0 && c.setUpAt == 0 {
					c.setUpAt = c.PC()
				}
			},
		},
		{Name: "GNPTXSTS", Offset: 0x02C, Reset: 0x00080200},
		{
			Name: "GCCFG", Offset: 0x038, Value: &c.gccfg,
			Fields: fields{
				device.Plain("PWRDWN", ccfgPWRDWN), device.Plain("VBUSASEN", 1<<18), device.Plain("VBUSBSEN", ccfgVBUSBSEN),
				device.Plain("SOFOUTEN", ccfgSOFOUTEN), device.Plain("NOVBUSSENS", ccfgNOVBUSSENS),
			},
		},
		{Name: "CID", Offset: 0x03C, Reset: c.config.ProductID, Value: &c.cid, Fields: plain("PRODUCT_ID", device.Word)},
		{Name: "GSNPSID", Offset: 0x040, Reset: c.config.Release},
		{Name: "reserved", Offset: 0x05C}, // GDFIFOCFG of later releases, which TinyUSB writes on all
		{
			Name: "PCGCCTL", Offset: 0xE00, Value: &c.pcgcctl,
			Fields: fields{device.Plain("STPPCLK", pcgcSTPPCLK), device.Plain("GATEHCLK", 1<<1), device.ReadOnly("PHYSUSP", pcgcPHYSUSP)},
			Peek:   func() uint32 { return c.pcgcctl | device.Bits(c.transceiverSleeps(), pcgcPHYSUSP) },
		},
	}
	for i, value := range c.config.Hardware {
		rows = append(rows, device.Register{Name: "GHWCFG" + strconv.Itoa(i+1), Offset: 0x044 + 4*uint32(i), Reset: value})
	}
	return rows
}

func (c *Core) fifoRegisters() []device.Register {
	status := fields{
		device.ReadOnly("EPNUM", rxEPNUM), device.ReadOnly("BCNT", rxBCNT), device.ReadOnly("DPID", rxDPID),
		device.ReadOnly("PKTSTS", rxPKTSTS), device.ReadOnly("FRMNUM", rxFRMNUM),
	}
	place := fields{device.Plain("INEPTXSA", fifoStart), device.Plain("INEPTXFD", fifoDepth)}
	rows := []device.Register{
		{Name: "GRXSTSR", Offset: grxstsrOffset, Fields: status, Peek: c.nextReceived},
		{Name: "GRXSTSP", Offset: 0x020, Fields: status, Peek: c.nextReceived, OnRead: c.readStatus, Steady: device.Never},
		{Name: "GRXFSIZ", Offset: 0x024, Reset: 0x200, Value: &c.grxfsiz, Fields: plain("RXFD", 0xFFFF)},
		{Name: "DIEPTXF0", Offset: 0x028, Reset: 0x200, Value: &c.dieptxf[0], Fields: place},
		{Name: "HPTXFSIZ", Offset: txSizeRegisters, Reset: 0x02000600, Value: &c.hptxfsiz, Fields: plain("PTXFSIZ", device.Word)},
	}
	for n := 1; n < c.config.Endpoints; n++ {
		rows = append(rows, device.Register{
			Name: "DIEPTXF" + strconv.Itoa(n), Offset: txSizeRegisters + 4*uint32(n), Reset: 0x02000400, Value: &c.dieptxf[n], Fields: place,
		})
	}
	data := fields{device.WriteOnly("DATA", device.Word)}
	return append(rows, device.Array(c.config.Endpoints, fifoWindow, func(n int) device.Register {
		return device.Register{
			Name: "FIFO", Offset: fifoWindow, Fields: data, Peek: c.nextReceived, OnRead: c.readData, Steady: device.Never,
			OnWrite: func(_, word uint32) { c.writeData(n, word) },
		}
	})...)
}

func (c *Core) deviceRegisters() []device.Register {
	const inMasks, outMasks = 0x237B, 0x737F
	rows := []device.Register{
		{
			Name: "DCFG", Offset: 0x800, Reset: 0x02200000, Value: &c.dcfg,
			OnWrite: func(_, _ uint32) {
				if c.wantedAddress() == 0 {
					c.address = 0
				}
			},
			Fields: c.ifHighSpeed(
				fields{device.Plain("DSPD", dcfgDSPD), device.Plain("NZLSOHSK", 1<<2), device.Plain("DAD", dcfgDAD), device.Plain("PFIVL", dcfgPFIVL)},
				device.Plain("PERSCHIVL", 3<<24)),
		},
		{
			Name: "DCTL", Offset: 0x804, Value: &c.dctl, OnWrite: c.controlDevice,
			Fields: fields{
				device.Plain("RWUSIG", dctlRWUSIG), device.Plain("SDIS", dctlSDIS), device.ReadOnly("GINSTS", dctlGINSTS), device.ReadOnly("GONSTS", dctlGONSTS),
				device.NotModelled("TCTL", 7<<4, "test mode"), device.WriteOnly("SGINAK", dctlSGINAK), device.WriteOnly("CGINAK", dctlCGINAK),
				device.WriteOnly("SGONAK", dctlSGONAK), device.WriteOnly("CGONAK", dctlCGONAK), device.Plain("POPRGDNE", 1<<11),
			},
		},
		{
			Name: "DSTS", Offset: dstsOffset, Peek: c.deviceStatus, Steady: func() bool { return !c.seesFrames() },
			Fields: fields{device.ReadOnly("SUSPSTS", dstsSUSPSTS), device.ReadOnly("ENUMSPD", dstsENUMSPD), device.ReadOnly("FNSOF", dstsFNSOF)},
		},
		{Name: "DIEPMSK", Offset: 0x810, Value: &c.diepmsk, Fields: plain("masks", inMasks)},
		{Name: "DOEPMSK", Offset: 0x814, Value: &c.doepmsk, Fields: plain("masks", outMasks)},
		{Name: "DAINT", Offset: daintOffset, Peek: c.endpointFlags, Fields: fields{device.ReadOnly("IEPINT", allIn), device.ReadOnly("OEPINT", allOut)}},
		{Name: "DAINTMSK", Offset: 0x81C, Value: &c.daintmsk, Fields: fields{device.Plain("IEPM", allIn), device.Plain("OEPM", allOut)}},
		{Name: "DVBUSDIS", Offset: 0x828, Reset: 0x17D7, Value: &c.dvbusdis, Fields: plain("VBUSDT", 0xFFFF)},
		{Name: "DVBUSPULSE", Offset: 0x82C, Reset: 0x5B8, Value: &c.dvbuspulse, Fields: plain("DVBUSP", 0xFFF)},
		{Name: "DIEPEMPMSK", Offset: 0x834, Value: &c.diepempmsk, Fields: plain("INEPTXFEM", allIn)},
	}
	highSpeed := []device.Register{
		{Name: "DTHRCTL", Offset: 0x830, Value: &c.dthrctl, Fields: plain("thresholds", 0x0BFF07FF)},
		{Name: "DEACHINT", Offset: 0x838, Peek: c.endpoint1Flags, Fields: fields{device.ReadOnly("IEP1INT", in1), device.ReadOnly("OEP1INT", out1)}},
		{Name: "DEACHINTMSK", Offset: 0x83C, Value: &c.deachintmsk, Fields: fields{device.Plain("IEP1INTM", in1), device.Plain("OEP1INTM", out1)}},
		{Name: "DIEPEACHMSK1", Offset: 0x844, Value: &c.diepeachmsk1, Fields: plain("masks", inMasks)},
		{Name: "DOEPEACHMSK1", Offset: 0x884, Value: &c.doepeachmsk1, Fields: plain("masks", outMasks)},
	}
	if !c.config.HighSpeed { // ST's HAL writes them on either core
		for i, row := range highSpeed {
			highSpeed[i] = device.Register{Name: "reserved", Offset: row.Offset}
		}
	}
	return append(rows, highSpeed...)
}

// An endpointTable has the fields of the endpoints of one direction. Those of endpoint 0 differ from the others'.
type endpointTable struct {
	prefix         string
	base           uint32
	endpoints      *[maxEndpoints]endpoint
	ctl0, ctl      fields
	flags          fields
	tsiz0, tsiz    fields
	control0       func() uint32 // what the control register of endpoint 0 reads as
	flagsOf        func(n int) uint32
	controlWritten func(n int, old, written uint32)
	flagsCleared   func(n int, cleared uint32)
}

// controlFields returns the fields of a control register that every endpoint has, and then more.
func controlFields(more ...device.Field) fields {
	return append(more,
		device.ReadOnly("NAKSTS", epNAKSTS), device.WriteOnly("CNAK", epCNAK), device.WriteOnly("SNAK", epSNAK), device.OneSets("EPENA", epEPENA))
}

// generalFields is [controlFields] for an endpoint other than 0.
func generalFields(own device.Field) fields {
	return controlFields(own,
		device.Plain("MPSIZ", epMPSIZ), device.Plain("USBAEP", epUSBAEP), device.ReadOnly("EONUM_DPID", epDPID), device.Plain("EPTYP", epEPTYP),
		device.Plain("STALL", epSTALL), device.WriteOnly("SD0PID_SEVNFRM", epSD0PID), device.WriteOnly("SD1PID_SODDFRM", epSD1PID),
		device.WriteOnly("EPDIS", epEPDIS))
}

func (c *Core) inRegisters() []device.Register {
	rows := c.endpointRegisters(&endpointTable{
		prefix: "DIEP", base: inRegisters, endpoints: &c.in,
		ctl0: controlFields(
			device.Plain("MPSIZ", ep0MPSIZ), device.OneSets("STALL", epSTALL), device.Plain("TXFNUM", epTXFNUM), device.WriteOnly("EPDIS", epEPDIS)),
		ctl: generalFields(device.Plain("TXFNUM", epTXFNUM)),
		flags: fields{
			device.OneClears("XFRC", epXFRC), device.OneClears("EPDISD", epEPDISD), device.OneClears("AHBERR", epAHBERR), device.OneClears("ITTXFE", epITTXFE),
			device.OneClears("INEPNE", epINEPNE), device.ReadOnly("TXFE", epTXFE), device.OneClears("NAK", epNAK),
		},
		tsiz0:    fields{device.Plain("XFRSIZ", siz0XFRSIZ), device.Plain("PKTCNT", 3<<19)},
		tsiz:     fields{device.Plain("XFRSIZ", sizXFRSIZ), device.Plain("PKTCNT", sizPKTCNT), device.Plain("MCNT", 3<<29)},
		control0: func() uint32 { return c.in[0].ctl &^ epDPID },
		flagsOf:  c.inFlags, controlWritten: c.controlIn, flagsCleared: c.inFlagsCleared,
	})
	free := fields{device.ReadOnly("INEPTFSAV", 0xFFFF)}
	return append(rows, device.Array(c.config.Endpoints, endpointStride, func(n int) device.Register {
		return device.Register{Name: "DTXFSTS", Offset: inRegisters + txfstsOffset, Fields: free, Peek: func() uint32 { return c.transmitRoom(n) }}
	})...)
}

func (c *Core) outRegisters() []device.Register {
	snoop := device.Plain("SNPM", 1<<20) // it only turns off the check for damaged packets
	return c.endpointRegisters(&endpointTable{
		prefix: "DOEP", base: outRegisters, endpoints: &c.out,
		ctl0: controlFields(device.ReadOnly("MPSIZ", ep0MPSIZ), snoop, device.OneSets("STALL", epSTALL)),
		ctl:  generalFields(snoop),
		flags: fields{
			device.OneClears("XFRC", epXFRC), device.OneClears("EPDISD", epEPDISD), device.OneClears("AHBERR", epAHBERR),
			device.OneClears("STUP", epSTUP), device.OneClears("OTEPDIS", epOTEPDIS), device.OneClears("NAK", epNAK),
		},
		tsiz0:    fields{device.Plain("XFRSIZ", siz0XFRSIZ), device.Plain("PKTCNT", 1<<19), device.Plain("STUPCNT", sizSTUPCNT)},
		tsiz:     fields{device.Plain("XFRSIZ", sizXFRSIZ), device.Plain("PKTCNT", sizPKTCNT), device.Plain("RXDPID_STUPCNT", sizSTUPCNT)},
		control0: func() uint32 { return c.out[0].ctl&^epDPID | c.in[0].ctl&ep0MPSIZ },
		flagsOf:  func(n int) uint32 { return c.out[n].flags }, controlWritten: c.controlOut, flagsCleared: c.outFlagsCleared,
	})
}

func (c *Core) endpointRegisters(t *endpointTable) []device.Register {
	array := func(row func(n int, e *endpoint) device.Register) []device.Register {
		return device.Array(c.config.Endpoints, endpointStride, func(n int) device.Register { return row(n, &t.endpoints[n]) })
	}
	ctl, flags, tsiz, dma := t.prefix+"CTL", t.prefix+"INT", t.prefix+"TSIZ", t.prefix+"DMA"
	address := c.ifHighSpeed(nil, device.Plain("DMAADDR", device.Word))
	controls := array(func(n int, e *endpoint) device.Register {
		return device.Register{
			Name: ctl, Offset: t.base + ctlOffset, Value: &e.ctl, Fields: t.ctl,
			OnWrite: func(old, written uint32) { t.controlWritten(n, old, written) },
		}
	})
	sizes := array(func(_ int, e *endpoint) device.Register {
		return device.Register{Name: tsiz, Offset: t.base + tsizOffset, Value: &e.tsiz, Fields: t.tsiz}
	})
	controls[0].Reset, controls[0].Fields, controls[0].Peek, sizes[0].Fields = epUSBAEP, t.ctl0, t.control0, t.tsiz0
	return slices.Concat(controls, sizes,
		array(func(n int, e *endpoint) device.Register {
			return device.Register{
				Name: flags, Offset: t.base + intOffset, Value: &e.flags, Fields: t.flags,
				Peek:    func() uint32 { return t.flagsOf(n) },
				OnWrite: func(old, written uint32) { t.flagsCleared(n, old&written) },
			}
		}),
		array(func(_ int, e *endpoint) device.Register {
			return device.Register{Name: dma, Offset: t.base + dmaOffset, Value: &e.dma, Fields: address}
		}),
	)
}
