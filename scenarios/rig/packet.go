package rig

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"strconv"
	"strings"
)

// maxPacket is far above the broker's own limit on a payload.
const maxPacket = 64 << 20

// Packet is one operation of the NATS client protocol.
type Packet struct {
	// Op is the operation in upper case, with HPUB as PUB and HMSG as MSG.
	Op      string
	Subject string
	Reply   string
	Payload []byte
	raw     []byte
}

// readPacket reads one operation. A line that it does not know passes as it is, for the broker to judge.
func readPacket(r *bufio.Reader) (Packet, error) {
	line, err := r.ReadBytes('\n')
	if err != nil {
		return Packet{}, err
	}
	p := Packet{raw: line}
	fields := strings.Fields(string(line))
	if len(fields) < 2 {
		return p, nil
	}
	op := strings.ToUpper(fields[0])
	p.Op, p.Subject = strings.TrimPrefix(op, "H"), fields[1]
	if p.Op != "PUB" && p.Op != "MSG" {
		return p, nil
	}

	sizes, replyAt := 1, 2
	if op != p.Op {
		sizes++ // the size of the headers comes before the total
	}
	if p.Op == "MSG" {
		replyAt++ // after the subscription's id
	}
	sizesAt := len(fields) - sizes
	total, totalErr := strconv.Atoi(fields[len(fields)-1])
	headers, headersErr := 0, error(nil)
	if sizes == 2 {
		headers, headersErr = strconv.Atoi(fields[sizesAt])
	}
	if sizesAt < replyAt || totalErr != nil || headersErr != nil || headers < 0 || headers > total || total > maxPacket {
		return p, fmt.Errorf("malformed operation %q", bytes.TrimSpace(line))
	}
	if sizesAt > replyAt {
		p.Reply = fields[replyAt]
	}
	p.raw = append(line, make([]byte, total+len("\r\n"))...)
	_, err = io.ReadFull(r, p.raw[len(line):])
	p.Payload = p.raw[len(line)+headers : len(line)+total]
	return p, err
}

// receipt is what the subject of a JetStream ack says about a delivery.
type receipt struct {
	stream   string
	sequence uint64
	delivery int
}

func parseReceipt(subject string) (receipt, bool) {
	rest, ok := strings.CutPrefix(subject, "$JS.ACK.")
	if !ok {
		return receipt{}, false
	}
	const shortForm = 7
	tokens := strings.Split(rest, ".")
	if len(tokens) < shortForm {
		return receipt{}, false
	}
	if len(tokens) > shortForm {
		tokens = tokens[2:] // the long form starts with a domain and an account
	}
	delivery, _ := strconv.Atoi(tokens[2])
	sequence, _ := strconv.ParseUint(tokens[3], 10, 64)
	return receipt{stream: tokens[0], sequence: sequence, delivery: delivery}, true
}
