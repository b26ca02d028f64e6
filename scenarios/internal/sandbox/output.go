package sandbox

import (
	"fmt"
	"io"
	"sync"
	"time"
)

const (
	// keptOutput is how much of a stream's start is kept, and as much of its end.
	keptOutput = 256 << 10
	// floodPause slows a program that floods its output, which would starve the others.
	floodPause = 10 * time.Millisecond
)

// Output is what a program has written to one stream: its start and its end.
type Output struct {
	mu         sync.Mutex
	head, tail []byte
	dropped    int
}

func (o *Output) drain(source io.Reader) {
	buffer := make([]byte, 32<<10)
	for {
		n, err := source.Read(buffer)
		if flooding := o.keep(buffer[:n]); flooding {
			time.Sleep(floodPause)
		}
		if err != nil {
			return
		}
	}
}

func (o *Output) keep(text []byte) (flooding bool) {
	o.mu.Lock()
	defer o.mu.Unlock()
	room := min(keptOutput-len(o.head), len(text))
	o.head, o.tail = append(o.head, text[:room]...), append(o.tail, text[room:]...)
	excess := max(len(o.tail)-keptOutput, 0)
	o.tail, o.dropped = o.tail[excess:], o.dropped+excess
	return excess > 0
}

func (o *Output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.dropped == 0 {
		return string(o.head) + string(o.tail)
	}
	return fmt.Sprintf("%s\n[%d bytes left out]\n%s", o.head, o.dropped, o.tail)
}
