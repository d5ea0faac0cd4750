package badger

import (
	"fmt"
	"os"
	"path/filepath"
)

// walPrimer keeps Badger's syncs small. Badger writes its log through a memory
// map, and where the kernel reads that ahead in large pages, each sync writes
// out a whole one: hundreds of kilobytes for a commit of twenty. So each new
// log is first read into the page cache in pages of the usual size.
type walPrimer struct {
	dir  string
	next int
}

func newWALPrimer(dir string) *walPrimer {
	p := &walPrimer{dir: dir}
	logs, _ := filepath.Glob(filepath.Join(dir, "*.mem")) // with none, priming is skipped
	for _, log := range logs {
		var number int
		if _, err := fmt.Sscanf(filepath.Base(log), "%d.mem", &number); err == nil {
			p.next = max(p.next, number)
		}
	}
	return p
}

// primeIfNew looks for Badger's next log. Only speed depends on it.
func (p *walPrimer) primeIfNew() {
	file, err := os.Open(filepath.Join(p.dir, fmt.Sprintf("%05d.mem", p.next)))
	if err != nil {
		return
	}
	p.next++
	go func() {
		defer file.Close()
		readInSmallPages(file, memTableSize)
	}()
}
