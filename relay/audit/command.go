package audit

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"time"
)

// Command is a probe that runs a line of shell and reads its output. Its errors
// leave the line out, as it may hold a password.
func Command(line string) Probe {
	const patience = 30 * time.Second
	return func(ctx context.Context) (string, error) {
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		command := exec.CommandContext(ctx, "sh", "-c", line)
		command.WaitDelay = time.Second
		output, err := command.Output()
		if errors.Is(ctx.Err(), context.DeadlineExceeded) {
			return "", fmt.Errorf("it did not end within %s", patience)
		}
		if exit, ok := errors.AsType[*exec.ExitError](err); ok && len(exit.Stderr) > 0 {
			return "", fmt.Errorf("%w: %.300q", err, strings.TrimSpace(string(exit.Stderr)))
		}
		return string(output), err
	}
}
