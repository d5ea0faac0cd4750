package terminal

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"strings"
)

// Confirm says what is about to happen, and reports whether the answer is yes.
// An interrupt or the end of the input is a no.
func Confirm(ctx context.Context, in io.Reader, out io.Writer, what string) bool {
	fmt.Fprintf(out, "%s Go on? [y/N] ", what)
	answered := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(in).ReadString('\n')
		answered <- line
	}()
	var line string
	select {
	case line = <-answered:
	case <-ctx.Done():
	}
	if line == "" {
		fmt.Fprintln(out)
	}
	word := strings.ToLower(strings.TrimSpace(line))
	return word == "y" || word == "yes"
}
