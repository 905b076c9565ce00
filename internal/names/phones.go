package names

// A phone is a letter or digraph of a romanised name, reduced to one byte: a
// lower-case letter, a digit, a space, or one of these.
const (
	phoneCh = 'C'
	phoneSh = 'S'
)

// appendPhones removes the differences of spelling that say nothing about the
// sound: c for k or s, ph for f, x for ks, aspiration and doubling.
func appendPhones(out []byte, name string) []byte {
	start := len(out)
	for i := 0; i < len(name); i++ {
		c, next := name[i], byte(' ')
		if i+1 < len(name) {
			next = name[i+1]
		}
		switch {
		case next == 'h' && c >= 'a' && !isVowel(c) && c != 'y':
			i++
			switch c {
			case 'c':
				c = phoneCh
			case 's':
				c = phoneSh
			case 'z':
				c = 'j'
			case 'p':
				c = 'f'
			}
		case c == 'c' && (next == 'e' || next == 'i' || next == 'y'):
			c = 's'
		case c == 'c', c == 'q':
			c = 'k'
		case c == 'x':
			out, c = append(out, 'k'), 's'
		}
		if len(out) == start || out[len(out)-1] != c || isDigit(c) {
			out = append(out, c)
		}
	}
	return out
}

// families maps each phone to the first of those that scripts and languages
// confuse with it.
var families = func() (table [256]byte) {
	for c := range table {
		table[c] = byte(c)
	}
	for _, family := range []string{"pbf", "vw", "td", "kg", "szjCS", "iey", "uo"} {
		for _, c := range []byte(family) {
			table[c] = family[0]
		}
	}
	return table
}()

// isWeak reports whether transliteration freely adds and drops the phone.
func isWeak(phone byte) bool { return isVowel(phone) || phone == 'y' || phone == 'h' }
