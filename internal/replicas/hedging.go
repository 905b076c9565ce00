package replicas

import (
	"math/bits"
	"sync"
	"sync/atomic"
	"time"

	"google.golang.org/protobuf/proto"
)

const (
	// The budget grows by a twentieth of an attempt with each call, and by one each second.
	budgetPerCall, budgetPerSecond, fullBudget = 0.05, 1, 10

	// A call is overdue after a few times its usual time.
	overdueFactor = 4
	leastPatience = 10 * time.Millisecond
	// blindPatience is for the first call of its kind.
	blindPatience = time.Second
)

// budget bounds the attempts that add to a pool's load: hedges, and retries after a refusal.
type budget struct {
	lock    sync.Mutex
	spent   float64
	checked time.Time
}

func (b *budget) earn() {
	b.lock.Lock()
	defer b.lock.Unlock()
	b.spent = max(0, b.spent-budgetPerCall)
}

func (b *budget) spend() bool {
	b.lock.Lock()
	defer b.lock.Unlock()
	now := time.Now()
	b.spent, b.checked = max(0, b.spent-budgetPerSecond*now.Sub(b.checked).Seconds()), now
	if b.spent+1 > fullBudget {
		return false
	}
	b.spent++
	return true
}

// usualTimes has a usualTime for each method and size of request, since a book takes longer than a sentence.
type usualTimes struct{ byKind sync.Map }

func (u *usualTimes) of(method string, request proto.Message) *usualTime {
	kind := struct {
		method string
		size   int
	}{method, bits.Len(uint(proto.Size(request)))}
	usual, known := u.byKind.Load(kind)
	if !known {
		usual, _ = u.byKind.LoadOrStore(kind, &usualTime{})
	}
	return usual.(*usualTime)
}

// usualTime follows the lower quartile of the time that calls take. A mean or a high
// quantile would rise to meet a slow replica, which would then never seem slow.
type usualTime struct{ nanoseconds atomic.Int64 }

func (u *usualTime) patience() time.Duration {
	if usual := time.Duration(u.nanoseconds.Load()); usual > 0 {
		return max(leastPatience, overdueFactor*usual)
	}
	return blindPatience
}

// observe steps down three times as far as up. A step lost to a concurrent one does no harm.
func (u *usualTime) observe(took time.Duration) (overdue bool) {
	overdue = took > u.patience()
	switch usual := u.nanoseconds.Load(); {
	case usual == 0:
		u.nanoseconds.Store(int64(took))
	case int64(took) < usual:
		u.nanoseconds.Store(usual - usual*3/20)
	default:
		u.nanoseconds.Store(usual + usual/20 + 1)
	}
	return overdue
}
