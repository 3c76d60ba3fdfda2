package gdb

import (
	"fmt"
	"strings"
)

// The replies that carry nothing. An error's number is not shown to the user.
const (
	replyOK          = "OK"
	replyUnsupported = ""
	replyMalformed   = "E01"
	replyRefused     = "E02"
)

// handle answers a packet, or resumes the core. An error ends the session.
func (n *Session) handle(packet string) error {
	name, args := split(packet)
	if name != "X" && name != "M" {
		if err := n.endBatch(); err != nil {
			return err
		}
	}
	s := n.server
	switch name {
	case "c", "C", "s", "S":
		n.resumeAt(name, args)
	case "vCont":
		n.resumeThreads(args)
	case "D":
		s.send(replyOK)
		n.hungUp("GDB has detached; the firmware runs on")
		n.resume(nil)
	case "k", "vKill":
		if name == "vKill" {
			s.send(replyOK)
		}
		// In extended mode, `run` begins with this.
		n.killed = true
		if !s.client.extended {
			return ErrKilled
		}
	case "R", "vRun", "vAttach":
		return n.start(name)
	case "QStartNoAckMode":
		s.send(replyOK)
		s.client.noAck = true
	default:
		s.send(n.answer(name, args))
	}
	return nil
}

// split parts a packet's name from its arguments. Most names are one letter.
func split(packet string) (name, args string) {
	switch end := strings.IndexAny(packet, ":;,"); {
	case packet == "":
		return "", ""
	case !strings.ContainsAny(packet[:1], "qQv"):
		return packet[:1], packet[1:]
	case end >= 0:
		return packet[:end], packet[end+1:]
	}
	return packet, ""
}

// answer returns the reply to a packet that leaves the core halted.
func (n *Session) answer(name, args string) string {
	switch name {
	case "?":
		n.server.client.interrupted = false // one that is sent on connecting has had its answer
		return n.stopReply()
	case "g":
		return n.readRegisters()
	case "G":
		return n.writeRegisters(args)
	case "p":
		return n.readRegister(args)
	case "P":
		return n.writeRegister(args)
	case "m":
		return n.readMemory(args)
	case "M", "X":
		return n.writeMemory(args, name == "X")
	case "Z", "z":
		return n.setPoint(args, name == "Z")
	case "qRcmd":
		return n.monitor(args)
	case "qXfer":
		return n.transfer(args)
	case "qSupported":
		return fmt.Sprintf("PacketSize=%x;qXfer:features:read+;QStartNoAckMode+;vContSupported+", maxPacket)
	case "vCont?":
		return "vCont;c;C;s;S;r"
	case "!":
		n.server.client.extended = true
		return replyOK
	case "H", "qSymbol":
		return replyOK
	case "T":
		if thread := uint32(0); !numbers(args, &thread) || thread != 1 {
			return replyRefused
		}
		return replyOK
	case "qAttached": // so quitting detaches, as it does from a probe
		return "1"
	case "qC":
		return "QC1"
	case "qfThreadInfo":
		return "m1"
	case "qsThreadInfo":
		return "l"
	}
	return replyUnsupported
}

// transfer serves the target description, a part at a time.
func (n *Session) transfer(args string) string {
	part, ok := strings.CutPrefix(args, "features:read:target.xml:")
	if !ok {
		return replyUnsupported
	}
	var offset, length uint32
	if !numbers(part, &offset, &length) {
		return replyMalformed
	}
	text := describe(n.registers())
	text = text[min(int(offset), len(text)):]
	if len(text) > int(length) {
		return "m" + text[:length]
	}
	return "l" + text
}

// resumeAt takes the packets that vCont has replaced. A signal means nothing to a core.
func (n *Session) resumeAt(name, args string) {
	if name == "C" || name == "S" {
		_, args, _ = strings.Cut(args, ";")
	}
	if args != "" {
		var pc uint32
		if !numbers(args, &pc) {
			n.server.send(replyMalformed)
			return
		}
		n.m.Redirect(pc)
	}
	n.resumeThreads(name)
}

// resumeThreads takes the first action, since there is one thread.
func (n *Session) resumeThreads(actions string) {
	action, _, _ := strings.Cut(actions, ";")
	action, _, _ = strings.Cut(action, ":")
	var within span
	switch name, args := split(action); {
	case name == "c", name == "C":
		n.resume(nil)
	case name == "s", name == "S", name == "r" && numbers(args, &within.start, &within.end):
		n.resume(&within)
	default:
		n.server.send(replyMalformed)
	}
}

// start answers the packets that give a client in extended mode a program.
func (n *Session) start(name string) error {
	n.killed = false
	if name != "vAttach" && n.m.Instructions() != 0 {
		n.written = nil
		return n.restart(nil)
	}
	if name != "R" {
		n.server.send(n.stopReply())
	}
	return nil
}

func (n *Session) restart(loaded []Write) error {
	err := n.target.Restart(loaded)
	n.restarting = err != nil
	if n.restarting {
		n.server.loaded = n.written
	}
	return err
}
