package launch

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
)

// wardenScript collects targets until it is dismissed. If its input ends first, the seat has died, and it runs its arguments on them.
const wardenScript = `while read -r word; do [ "$word" = dismissed ] && exit; set -- "$@" "$word"; done; exec "$@"`

// A warden ends what a seat leaves behind if it is killed. It waits as a shell, which takes next to no memory.
// The nil warden does nothing.
type warden struct {
	command *exec.Cmd
	orders  io.WriteCloser
}

// postWarden takes the command that runs [EndLeftovers] on its further arguments.
func postWarden(sweeper []string) (*warden, error) {
	if len(sweeper) == 0 || runtime.GOOS == "windows" {
		return nil, nil
	}
	command := exec.Command("/bin/sh", append([]string{"-c", wardenScript, "seat-warden"}, sweeper...)...)
	command.Env = []string{"PATH=" + os.Getenv("PATH")}
	detach(command)
	orders, err := command.StdinPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("cannot start the process that cleans up after a killed seat: %w", err)
	}
	return &warden{command, orders}, nil
}

func (w *warden) watch(target any) {
	if w != nil {
		fmt.Fprintln(w.orders, target)
	}
}

func (w *warden) dismiss() {
	if w != nil {
		w.watch("dismissed")
		_ = w.command.Wait() // It has nothing to report.
	}
}
