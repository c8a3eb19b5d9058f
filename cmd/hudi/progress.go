package main

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/hudi-go/hudi/table"
)

func isTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice != 0
}

// progressBar keeps the progress of long work on a terminal's last line. It needs no escape codes.
type progressBar struct {
	terminal io.Writer
	now      func() time.Time

	mu    sync.Mutex
	next  time.Time // before which nothing is drawn
	drawn int       // the width of what is on the line
}

func newProgressBar(terminal io.Writer, now func() time.Time) *progressBar {
	return &progressBar{terminal: terminal, now: now}
}

func (b *progressBar) show(e table.ProgressEvent) {
	const firstAfter, thenEvery, width = 500 * time.Millisecond, 100 * time.Millisecond, 30
	b.mu.Lock()
	defer b.mu.Unlock()
	now := b.now()
	if e.Done == 0 {
		b.draw("")
		b.next = now.Add(firstAfter) // short work shows nothing
	}
	if now.Before(b.next) {
		return
	}
	if b.next = now.Add(thenEvery); e.Total == 0 {
		b.draw(fmt.Sprintf("%s: %d rows", e.Phase, e.Done))
	} else {
		b.draw(fmt.Sprintf("%s [%-*s] %d/%d slices", e.Phase, width, gauge(e.Done, e.Total, width), e.Done, e.Total))
	}
}

func (b *progressBar) draw(line string) {
	if b.drawn > 0 {
		line = "\r" + strings.Repeat(" ", b.drawn) + "\r" + line
	}
	if b.drawn = len(line) - strings.LastIndexByte(line, '\r') - 1; line != "" {
		_, _ = io.WriteString(b.terminal, line) // the work goes on without its bar
	}
}

func (b *progressBar) erase() {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.draw("")
}

// sharedWith returns a writer to the same terminal, which erases the bar first.
func (b *progressBar) sharedWith(w io.Writer) io.Writer { return besideBar{b, w} }

type besideBar struct {
	bar *progressBar
	to  io.Writer
}

func (w besideBar) Write(p []byte) (int, error) {
	w.bar.mu.Lock()
	defer w.bar.mu.Unlock()
	w.bar.draw("")
	return w.to.Write(p)
}
