package torchfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
)

// A pickle is a program for a stack machine that can call any Python function.
// This machine only writes the calls down, as objects, and makes none.

// global names a Python class or function.
type global string

// object is what a call would have returned. A plain dict or list has no class.
type object struct {
	class any
	args  []any
	// items has the entries whose key is a string.
	items map[string]any
}

// persistent is a reference to data outside the pickle.
type persistent struct{ id any }

// skipped stands for values that no tensor needs, such as floats.
type skipped struct{}

var errMalformed = errors.New("its pickle is cut short or damaged")

type machine struct {
	program []byte
	stack   []any
	marks   []int
	memo    map[int]any
	// failed is checked after each instruction, so that the instructions need not.
	failed bool
}

// unpickle reads protocols 2 to 5, in time and memory linear in the program.
func unpickle(program []byte) (any, error) {
	m := &machine{program: program, memo: map[int]any{}}
	for !m.failed {
		code := byte(m.number(1))
		if code == '.' {
			if result := m.pop(); !m.failed {
				return result, nil
			}
		} else if !m.failed && !m.push(code) && !m.combine(code) {
			return nil, fmt.Errorf("its pickle has the instruction 0x%02x, which torch.save does not write", code)
		}
	}
	return nil, errMalformed
}

// push runs an instruction that makes a value from the program alone.
func (m *machine) push(code byte) bool {
	var value any = skipped{}
	switch code {
	case 'N', 0x88, 0x89: // NONE, NEWTRUE, NEWFALSE
	case 'G': // BINFLOAT
		m.take(8)
	case 'K': // BININT1
		value = m.number(1)
	case 'M': // BININT2
		value = m.number(2)
	case 'J': // BININT
		value = int(int32(m.number(4)))
	case 0x8a: // LONG1
		if size := m.number(1); size > 8 {
			m.take(size)
		} else {
			unused := 64 - 8*size
			value = m.number(size) << unused >> unused
		}
	case 0x8c, 'C', 'U': // SHORT_BINUNICODE, SHORT_BINBYTES, SHORT_BINSTRING
		value = string(m.take(m.number(1)))
	case 'X', 'B', 'T': // BINUNICODE, BINBYTES, BINSTRING
		value = string(m.take(m.number(4)))
	case 'c': // GLOBAL
		value = global(m.line() + "." + m.line())
	case '}', ']', 0x8f: // EMPTY_DICT, EMPTY_LIST, EMPTY_SET
		value = &object{}
	case ')': // EMPTY_TUPLE
		value = []any(nil)
	case 'h': // BINGET
		value = m.memo[m.number(1)]
	case 'j': // LONG_BINGET
		value = m.memo[m.number(4)]
	default:
		return false
	}
	m.stack = append(m.stack, value)
	return true
}

// combine runs an instruction that works on the stack.
func (m *machine) combine(code byte) bool {
	switch code {
	case 0x80: // PROTO
		m.take(1)
	case 0x95: // FRAME
		m.take(8)
	case '(': // MARK
		m.marks = append(m.marks, len(m.stack))
	case 'q': // BINPUT
		m.memo[m.number(1)] = m.top()
	case 'r': // LONG_BINPUT
		m.memo[m.number(4)] = m.top()
	case 0x94: // MEMOIZE
		m.memo[len(m.memo)] = m.top()
	case 't', 0x91: // TUPLE, FROZENSET
		m.put(m.popToMark())
	case 0x85, 0x86, 0x87: // TUPLE1 to TUPLE3
		m.put(m.popLast(int(code) - 0x84))
	case 0x93: // STACK_GLOBAL
		name, _ := m.pop().(string)
		module, _ := m.pop().(string)
		const longest = 256 // A long string could otherwise be copied from the memo again and again.
		m.put(global(module[:min(len(module), longest)] + "." + name[:min(len(name), longest)]))
	case 'R', 0x81: // REDUCE, NEWOBJ
		args, _ := m.pop().([]any)
		m.put(&object{class: m.pop(), args: args})
	case 'Q': // BINPERSID
		m.put(persistent{m.pop()})
	case 'b', 'a': // BUILD, APPEND
		m.pop()
	case 'e', 0x90: // APPENDS, ADDITEMS
		m.popToMark()
	case 's': // SETITEM
		m.setItems(m.popLast(2))
	case 'u': // SETITEMS
		m.setItems(m.popToMark())
	default:
		return false
	}
	return true
}

func (m *machine) setItems(pairs []any) {
	dict, isObject := m.top().(*object)
	if m.failed = m.failed || !isObject || len(pairs)%2 != 0; m.failed {
		return
	}
	if dict.items == nil {
		dict.items = map[string]any{}
	}
	for i := 0; i < len(pairs); i += 2 {
		if key, isText := pairs[i].(string); isText {
			dict.items[key] = pairs[i+1]
		}
	}
}

func (m *machine) take(n int) []byte {
	if n < 0 || n > len(m.program) {
		m.failed = true
		return nil
	}
	taken := m.program[:n]
	m.program = m.program[n:]
	return taken
}

// number reads up to eight bytes, little-endian.
func (m *machine) number(size int) int {
	var word [8]byte
	copy(word[:], m.take(size))
	return int(binary.LittleEndian.Uint64(word[:]))
}

func (m *machine) line() string {
	line := m.take(bytes.IndexByte(m.program, '\n'))
	m.take(1)
	return string(line)
}

func (m *machine) put(value any) { m.stack = append(m.stack, value) }

func (m *machine) popLast(n int) []any {
	if n < 0 || n > len(m.stack) {
		m.failed = true
		return []any{nil}
	}
	values := append([]any(nil), m.stack[len(m.stack)-n:]...)
	m.stack = m.stack[:len(m.stack)-n]
	return values
}

func (m *machine) pop() any { return m.popLast(1)[0] }

func (m *machine) top() any {
	value := m.pop()
	m.put(value)
	return value
}

func (m *machine) popToMark() []any {
	if len(m.marks) == 0 {
		return m.popLast(-1)
	}
	mark := m.marks[len(m.marks)-1]
	m.marks = m.marks[:len(m.marks)-1]
	return m.popLast(len(m.stack) - mark)
}
