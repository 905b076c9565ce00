// Package gputest simulates a node's GPUs, on go-nvml's mock. Only tests import it.
package gputest

import (
	"cmp"
	"fmt"
	"sync"

	"github.com/NVIDIA/go-nvml/pkg/nvml"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock/dgxa100"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock/gpus"
	"github.com/NVIDIA/go-nvml/pkg/nvml/mock/server"
)

// State is what a test may change about a card.
type State struct {
	// UsedBytes is held by any process.
	UsedBytes   uint64
	Utilization uint32
	ECCErrors   uint64
	// Failure, unless it is nvml.SUCCESS, is the answer to every query of a value.
	Failure nvml.Return
	// Slices is how many of the profile 3g.20gb the card is cut into.
	Slices int
}

// Node is an nvml.Interface.
type Node struct {
	*server.Server
	lock   sync.Mutex
	states []State
	xids   chan nvml.EventData
}

// NewNode has healthy, idle cards.
func NewNode(cards ...gpus.Config) *Node {
	n := &Node{Server: dgxa100.NewWithGPUs(cards...), states: make([]State, len(cards)), xids: make(chan nvml.EventData, 16)}
	n.EventSetCreateFunc = func() (nvml.EventSet, nvml.Return) {
		return &mock.EventSet{WaitFunc: func(uint32) (nvml.EventData, nvml.Return) {
			select {
			case event := <-n.xids:
				return event, nvml.SUCCESS
			default:
				return nvml.EventData{}, nvml.ERROR_TIMEOUT
			}
		}}, nvml.SUCCESS
	}
	for i := range cards {
		n.wire(i)
	}
	return n
}

// Card is the mock of one card.
func (n *Node) Card(i int) *server.Device { return n.Devices[i].(*server.Device) }

// Change edits a card's state, and returns the result.
func (n *Node) Change(card int, edit func(*State)) State {
	n.lock.Lock()
	defer n.lock.Unlock()
	edit(&n.states[card])
	return n.states[card]
}

// State reads a card's state.
func (n *Node) State(card int) State { return n.Change(card, func(*State) {}) }

// RaiseXid has a card report an error.
func (n *Node) RaiseXid(card int, xid uint64) {
	n.xids <- nvml.EventData{Device: n.Card(card), EventType: nvml.EventTypeXidCriticalError, EventData: xid}
}

// SliceUUID names one of a card's slices.
func (n *Node) SliceUUID(card, slice int) string {
	return fmt.Sprintf("MIG-%s-%d", n.Card(card).UUID, slice)
}

func (n *Node) wire(i int) {
	card, total := n.Card(i), n.Card(i).MemoryInfo.Total
	card.RegisterEventsFunc = func(uint64, nvml.EventSet) nvml.Return { return nvml.SUCCESS }
	card.GetMemoryInfoFunc = func() (nvml.Memory, nvml.Return) {
		s := n.State(i)
		return nvml.Memory{Total: total, Free: total - s.UsedBytes, Used: s.UsedBytes}, s.Failure
	}
	card.GetUtilizationRatesFunc = func() (nvml.Utilization, nvml.Return) {
		s := n.State(i)
		return nvml.Utilization{Gpu: s.Utilization}, s.Failure
	}
	card.GetTotalEccErrorsFunc = func(nvml.MemoryErrorType, nvml.EccCounterType) (uint64, nvml.Return) {
		s := n.State(i)
		return s.ECCErrors, s.Failure
	}
	card.GetMigModeFunc = func() (int, int, nvml.Return) { return min(n.State(i).Slices, nvml.DEVICE_MIG_ENABLE), 0, nvml.SUCCESS }
	card.GetMaxMigDeviceCountFunc = func() (int, nvml.Return) { return 7, nvml.SUCCESS }
	card.GetMigDeviceHandleByIndexFunc = func(place int) (nvml.Device, nvml.Return) {
		const sliceBytes = 19968 << 20
		if s := n.State(i); place >= s.Slices {
			return nil, cmp.Or(s.Failure, nvml.ERROR_NOT_FOUND)
		}
		return &mock.Device{
			GetNameFunc: func() (string, nvml.Return) { return card.Config.Name + " MIG 3g.20gb", nvml.SUCCESS },
			GetUUIDFunc: func() (string, nvml.Return) { return n.SliceUUID(i, place), nvml.SUCCESS },
			GetMemoryInfoFunc: func() (nvml.Memory, nvml.Return) {
				return nvml.Memory{Total: sliceBytes, Free: sliceBytes}, nvml.SUCCESS
			},
		}, nvml.SUCCESS
	}
}
