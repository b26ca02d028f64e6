package history

import (
	"fmt"
	"strings"
)

// String is the entry in a few words, without its time or seat: "turn-ended t1 s1 finished".
func (e Entry) String() string {
	words := []string{string(e.Kind), e.Message, e.Prompt, e.Turn, e.Session, string(e.Outcome), e.Detail, e.Subject}
	if e.Delivery > 1 {
		words = append(words, fmt.Sprintf("(delivery %d)", e.Delivery))
	}
	if len(e.Messages) > 0 {
		words = append(words, "with", strings.Join(e.Messages, ","))
	}
	return strings.Join(strings.Fields(strings.Join(words, " ")), " ")
}

// GomegaString keeps a failed expectation to one line for each entry.
func (e Entry) GomegaString() string { return fmt.Sprintf("step %d: %s", e.Step, e) }
