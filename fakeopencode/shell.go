package fakeopencode

import (
	"context"
	"maps"
	"os/exec"
	"slices"
	"time"
)

const (
	maxOutputBytes = 1 << 20
	commandNotRun  = 127
)

// runCommand runs a command for real, with bash, or with sh where there is none.
func (s *Server) runCommand(ctx context.Context, command Command) (string, int) {
	s.commands.RLock()
	defer s.commands.RUnlock()
	shell, err := exec.LookPath("bash")
	if err != nil {
		shell = "sh"
	}
	var output boundedOutput
	cmd := exec.CommandContext(ctx, shell, "-c", command.Line)
	cmd.Dir, cmd.Stdout, cmd.Stderr, cmd.Env = command.Dir, &output, &output, []string{}
	for _, name := range slices.Sorted(maps.Keys(command.Env)) {
		cmd.Env = append(cmd.Env, name+"="+command.Env[name])
	}
	// A child that the command left behind must not keep the turn open.
	cmd.WaitDelay = time.Second
	cancelWithChildren(cmd)
	if err := cmd.Run(); cmd.ProcessState == nil && ctx.Err() == nil {
		return err.Error() + "\n", commandNotRun
	}
	return string(output), cmd.ProcessState.ExitCode()
}

// boundedOutput keeps the start of a command's output.
type boundedOutput []byte

func (o *boundedOutput) Write(data []byte) (int, error) {
	*o = append(*o, data[:min(len(data), maxOutputBytes-len(*o))]...)
	return len(data), nil
}
