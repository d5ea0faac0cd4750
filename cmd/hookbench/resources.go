package main

import (
	"bufio"
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/prometheus/procfs"
)

const sampleInterval = 100 * time.Millisecond

// resources are what the servers used together, PostgreSQL apart. CPU and memory come from
// /proc, and stay zero where there is none.
type resources struct {
	CPU        float64 `json:"cpu_seconds"`
	DriverCPU  float64 `json:"driver_cpu_seconds"` // hookbench's own senders and sinks
	IdleMemory uint64  `json:"idle_memory_bytes"`  // anonymous, before the load
	PeakMemory uint64  `json:"peak_memory_bytes"`
	Disk       uint64  `json:"disk_bytes"` // allocated, after a clean stop
}

// watch samples the servers, and prints progress if asked, until the returned function is called.
func (r *rig) watch() func() resources {
	cpuBefore, idle := r.usage()
	driverBefore, _ := usageOf(os.Getpid())
	stop, peaked := make(chan struct{}), make(chan uint64)
	go func() {
		samples, lines := time.Tick(sampleInterval), time.Tick(r.progress)
		peak, printed := idle, totals{}
		for {
			select {
			case <-samples:
				_, memory := r.usage()
				peak = max(peak, memory)
			case <-lines:
				printed = r.printProgress(printed)
			case <-stop:
				peaked <- peak
				return
			}
		}
	}()
	return func() resources {
		close(stop)
		cpu, memory := r.usage()
		driver, _ := usageOf(os.Getpid())
		return resources{CPU: cpu - cpuBefore, DriverCPU: driver - driverBefore, IdleMemory: idle, PeakMemory: max(<-peaked, memory)}
	}
}

func (r *rig) printProgress(before totals) totals {
	now := r.ledger.counts()
	_, memory := r.usage()
	perSecond := func(count int) float64 { return float64(count) / r.progress.Seconds() }
	fmt.Fprintf(os.Stderr, "%7s %7.0f acknowledged/s %7.0f deliveries/s %8d owed   memory %-8s disk %-8s goroutines %d\n",
		time.Since(r.ledger.start).Round(time.Second),
		perSecond(now.Acknowledged-before.Acknowledged), perSecond(now.Deliveries-before.Deliveries),
		r.ledger.owed(r.ledger.books), humanize.IBytes(memory), humanize.IBytes(diskUsed(r.store())), r.goroutines())
	return now
}

// usage adds up the servers' CPU seconds, over all their lives, and their anonymous memory now.
func (r *rig) usage() (cpu float64, memory uint64) {
	for _, s := range r.servers {
		cpu += time.Duration(s.spentCPU.Load()).Seconds()
		if p := s.current.Load(); p != nil {
			seconds, bytes := usageOf(p.Process.Pid)
			cpu, memory = cpu+seconds, memory+bytes
		}
	}
	return cpu, memory
}

// usageOf gives zeros for a process that has just ended.
func usageOf(pid int) (cpu float64, memory uint64) {
	proc, err := procfs.NewProc(pid)
	if err != nil {
		return 0, 0
	}
	stat, _ := proc.Stat()
	status, _ := proc.NewStatus()
	return stat.CPUTime(), status.RssAnon
}

// goroutines adds up the go_goroutines metric of the servers that answer.
func (r *rig) goroutines() int {
	total := 0
	for _, s := range r.servers {
		response, err := call(http.MethodGet, "http://"+s.adminAddress+"/metrics", r.token)
		if err != nil {
			continue
		}
		for lines := bufio.NewScanner(response.Body); lines.Scan(); {
			if value, found := strings.CutPrefix(lines.Text(), "go_goroutines "); found {
				count, _ := strconv.Atoi(value)
				total += count
			}
		}
		response.Body.Close()
	}
	return total
}

// diskUsed counts allocated blocks, since the store's files are sparse. Files may vanish meanwhile.
func diskUsed(folder string) uint64 {
	var used uint64
	_ = filepath.WalkDir(folder, func(path string, _ fs.DirEntry, _ error) error {
		var stat syscall.Stat_t
		if syscall.Lstat(path, &stat) == nil {
			used += uint64(stat.Blocks) * 512
		}
		return nil
	})
	return used
}
