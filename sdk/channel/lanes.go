package channel

import "sync"

// lanes runs jobs in order for each chat, and different chats side by side.
type lanes struct {
	mu      sync.Mutex
	waiting map[string][]func()
	running *sync.WaitGroup
}

// add queues a job, unless the chat already has limit jobs waiting.
func (l *lanes) add(chat string, limit int, job func()) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue, busy := l.waiting[chat]
	if len(queue) >= limit {
		return false
	}
	l.waiting[chat] = append(queue, job)
	if !busy {
		l.running.Go(func() {
			for job := l.next(chat); job != nil; job = l.next(chat) {
				job()
			}
		})
	}
	return true
}

func (l *lanes) next(chat string) func() {
	l.mu.Lock()
	defer l.mu.Unlock()
	queue := l.waiting[chat]
	if len(queue) == 0 {
		delete(l.waiting, chat)
		return nil
	}
	l.waiting[chat] = queue[1:]
	return queue[0]
}
