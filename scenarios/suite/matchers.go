package suite

import (
	"fmt"
	"slices"

	"github.com/onsi/gomega/types"

	"github.com/seatcheck/seatcheck/scenarios/history"
	"github.com/seatcheck/seatcheck/scenarios/rig"
)

// matcher tests a T, and words its failure as "Expected <T> [not] to <do>, but <state>".
type matcher[T fmt.Stringer] struct {
	do    string
	test  func(T) bool
	state func(T) string
}

func (m matcher[T]) Match(actual any) (bool, error) {
	subject, ok := actual.(T)
	if !ok {
		return false, fmt.Errorf("only a %T can %s, and this is a %T", subject, m.do, actual)
	}
	return m.test(subject), nil
}

func (m matcher[T]) FailureMessage(actual any) string {
	return fmt.Sprintf("Expected %s to %s, but %s", actual, m.do, m.state(actual.(T)))
}

func (m matcher[T]) NegatedFailureMessage(actual any) string {
	return fmt.Sprintf("Expected %s not to %s, but %s", actual, m.do, m.state(actual.(T)))
}

func matchMessage(do string, test func(*rig.Message) bool) types.GomegaMatcher {
	return matcher[*rig.Message]{do, test, func(m *rig.Message) string { return "it was: " + m.Path() }}
}

func haveEntry(do string, kind history.Kind) types.GomegaMatcher {
	return matchMessage(do, func(m *rig.Message) bool { return len(m.Entries(kind)) > 0 })
}

// BeDelivered matches a message that the broker has handed to anyone.
func BeDelivered() types.GomegaMatcher { return haveEntry("be delivered", history.Delivered) }

// BeRedelivered matches a message whose ack wait ran out, and which the broker handed out again.
func BeRedelivered() types.GomegaMatcher {
	return matchMessage("be redelivered", func(m *rig.Message) bool {
		return slices.ContainsFunc(m.Deliveries(), func(e history.Entry) bool { return e.Delivery > 1 })
	})
}

// BeCarried matches a message that a model call has taken in.
func BeCarried() types.GomegaMatcher { return haveEntry("reach the model", history.Carried) }

// BeRenewed matches a message whose ack wait was restarted.
func BeRenewed() types.GomegaMatcher { return haveEntry("be renewed", history.Renewed) }

// BeAcked matches a message whose ack has crossed a link.
func BeAcked() types.GomegaMatcher { return haveEntry("be acked", history.Acked) }

// BeNaked matches a message that was handed back to the broker at once.
func BeNaked() types.GomegaMatcher { return haveEntry("be naked", history.Naked) }

// BeReported matches a task of which the manager was told that and nothing else.
func BeReported(report string) types.GomegaMatcher {
	return matcher[*rig.Message]{
		"be reported " + report,
		func(m *rig.Message) bool { return slices.Equal(slices.Compact(m.Reports()), []string{report}) },
		func(m *rig.Message) string { return fmt.Sprintf("the manager was told %v", m.Reports()) },
	}
}

// Carry matches a turn that has taken in all of these messages.
func Carry(messages ...*rig.Message) types.GomegaMatcher {
	return matchTurn(fmt.Sprint("carry ", messages), func(t *rig.Turn) bool {
		return !slices.ContainsFunc(messages, func(m *rig.Message) bool { return !slices.Contains(t.Carried, m.Name) })
	})
}

// CarryOnly matches a turn that has taken in these messages, once each, in this order, and no other.
func CarryOnly(messages ...*rig.Message) types.GomegaMatcher {
	return matchTurn(fmt.Sprint("carry only ", messages), func(t *rig.Turn) bool {
		return slices.EqualFunc(t.Carried, messages, func(name string, m *rig.Message) bool { return name == m.Name })
	})
}

func matchTurn(do string, test func(*rig.Turn) bool) types.GomegaMatcher {
	return matcher[*rig.Turn]{do, test, func(t *rig.Turn) string { return fmt.Sprint("it carries ", t.Carried) }}
}
