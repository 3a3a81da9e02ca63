package channel

import "sync"

// Lanes runs jobs that share a key in order, and other jobs side by side. Keyed by sender, it lets
// [Channel.Listen] keep a Deny ahead of the same person's next press without anybody holding up another.
// The zero value is ready for use.
type Lanes struct {
	mu      sync.Mutex
	waiting map[string][]func()
	running sync.WaitGroup
}

// Add queues a job and returns true, unless limit jobs with that key are waiting already. It never blocks.
func (l *Lanes) Add(key string, limit int, job func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue, busy := l.waiting[key]
	if len(queue) >= limit {
		return false
	}
	if l.waiting == nil {
		l.waiting = map[string][]func(){}
	}
	l.waiting[key] = append(queue, job)
	if !busy {
		l.running.Go(func() {
			for job := l.next(key); job != nil; job = l.next(key) {
				job()
			}
		})
	}
	return true
}

// Wait returns once every job has run.
func (l *Lanes) Wait() { l.running.Wait() }

func (l *Lanes) next(key string) func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := l.waiting[key]
	if len(queue) == 0 {
		delete(l.waiting, key)
		return nil
	}
	l.waiting[key] = queue[1:]
	return queue[0]
}
