package control

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/seatcheck/seatcheck/fakeopencode/internal/names"
)

// A vocabulary is every name that work of one kind can have. It spans both lines, so
// that one script can serve both.
type vocabulary struct {
	kind    string
	aliases []string
	names   func() []string
}

func newVocabulary(kind string, of func(line int) []string, aliases ...string) *vocabulary {
	return &vocabulary{kind, aliases, sync.OnceValue(func() []string { return slices.Concat(of(1), of(2)) })}
}

var (
	operations = newVocabulary("operation", names.Operations, AliasPrompt, AliasEnvironment, AliasAbort, AliasStatus, AliasMessages)
	hooks      = newVocabulary("hook", names.Hooks, AliasPrompt, AliasSystem)
	events     = newVocabulary("event type", names.Events, AliasEnd)
)

func (v *vocabulary) check(name string) error {
	if name == "" || slices.Contains(v.aliases, name) || slices.Contains(v.names(), name) {
		return nil
	}
	return fmt.Errorf("the fake knows no %s %q, and the aliases here are %v", v.kind, name, v.aliases)
}

// checkName refuses a name that no work at the stage can have.
func (s Stage) checkName(name string) error {
	switch s {
	case StageRequest, StageAnswer:
		return operations.check(name)
	case StageHook:
		return hooks.check(name)
	case StageEvent:
		return events.check(name)
	case StageStore, StageStart, StageEnd, StageSecondIdle:
		if name != "" {
			return fmt.Errorf("stage %s takes no name", s)
		}
	case StageBoot, StageModel: // The user names directories and hold steps.
	}
	return nil
}

// checkOn refuses a name that no work which the fault strikes can have.
func (f FaultName) checkOn(name string) error {
	switch f {
	case FailedRequest, UnansweredRequest, AnswerBeforeStore, EndBeforeAnswer, InitDeadlock, NoEnvironmentRoute:
		return operations.check(name)
	case StreamGap, StreamCut:
		return events.check(name)
	case WrongLineExport, NoDispose, RefusedHook, SlowBootstrap: // The user names plugins and directories.
		return nil
	default:
		if name != "" {
			return errors.New("it strikes work that has no name")
		}
		return nil
	}
}
