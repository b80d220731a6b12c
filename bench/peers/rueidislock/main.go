// Drives rueidislock as bench/peers/peer.hpp describes. bench/README.md explains the settings.
package main

import (
	"bufio"
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"runtime"
	"strconv"
	"sync"
	"time"
	_ "unsafe" // for go:linkname

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
)

// now reads CLOCK_MONOTONIC, which package time keeps to itself.
//
//go:linkname now runtime.nanotime
func now() int64

type order struct {
	pattern, name                                               string
	port, replicaPort, first, last, perClient, parties, permits int64
	work, settling, nap, start, end, giveUp                     int64
}

func work(ctx context.Context, locker rueidislock.Locker, o *order, index int64) (journal []int64) {
	name, prefix := o.name, fmt.Sprintf("lock/%d/", index)
	for pair, asked := 0, now(); asked < o.end; pair, asked = pair+1, now() {
		if o.pattern == "new_names" {
			name = prefix + strconv.Itoa(pair)
		}
		_, release, err := locker.WithContext(ctx, name)
		if err != nil {
			break // only once ctx is cancelled
		}
		granted := now()
		time.Sleep(time.Duration(o.nap))
		left := now()
		for left < granted+o.work {
			left = now()
		}
		journal = append(journal, index, asked, granted, left)
		release()
	}
	return journal
}

func run(locker rueidislock.Locker, o *order, output *bufio.Writer) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	timer := time.AfterFunc(time.Duration(o.giveUp-now()), cancel)
	time.Sleep(time.Duration(o.start - now()))
	journals := make([][]int64, o.last-o.first+1)
	var workers sync.WaitGroup
	for i := range journals {
		workers.Go(func() { journals[i] = work(ctx, locker, o, o.first+int64(i)) })
	}
	workers.Wait()
	if !timer.Stop() {
		fmt.Fprint(output, "stalled")
		return
	}
	fmt.Fprint(output, "done")
	for _, journal := range journals {
		for _, number := range journal {
			fmt.Fprint(output, " ", number)
		}
	}
}

func main() {
	polling := flag.Bool("polling", false, "wait by polling, in place of key tracking")
	flag.Parse()
	input, output := bufio.NewReader(os.Stdin), bufio.NewWriter(os.Stdout)
	for {
		var o order
		if _, err := fmt.Fscan(input, &o.pattern, &o.name, &o.port, &o.replicaPort, &o.first,
			&o.last, &o.perClient, &o.parties, &o.permits, &o.work, &o.settling, &o.nap); err != nil {
			return
		}
		if o.pattern == "new_names" && o.last > o.first {
			runtime.SetDefaultGOMAXPROCS()
		} else {
			runtime.GOMAXPROCS(1)
		}
		locker, err := rueidislock.NewLocker(rueidislock.LockerOption{
			ClientOption: rueidis.ClientOption{
				InitAddress:       []string{fmt.Sprintf("127.0.0.1:%d", o.port)},
				ForceSingleClient: true,
				DisableCache:      *polling,
			},
			KeyMajority:    1,
			NoLoopTracking: true,
		})
		if err != nil {
			log.Fatal(err)
		}
		fmt.Println("ready")
		if _, err := fmt.Fscan(input, &o.start, &o.end, &o.giveUp); err != nil {
			return
		}
		run(locker, &o, output)
		locker.Close()
		fmt.Fprintln(output)
		output.Flush()
	}
}
