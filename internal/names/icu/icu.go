// Package icu binds the few parts of ICU that name handling needs.
package icu

/*
#cgo LDFLAGS: -licui18n -licuuc
#include <unicode/uchar.h>
#include <unicode/utrans.h>

// ICU's names are macros that append its version, which cgo cannot call.

static UTransliterator *openTransform(const UChar *id, int32_t length) {
	UErrorCode status = U_ZERO_ERROR;
	return utrans_openU(id, length, UTRANS_FORWARD, NULL, 0, NULL, &status);
}

// applyTransform returns the length of the result, or -1 if it does not fit.
static int32_t applyTransform(UTransliterator *t, UChar *text, int32_t length, int32_t capacity) {
	UErrorCode status = U_ZERO_ERROR;
	int32_t limit = length;
	utrans_transUChars(t, text, &length, capacity, 0, &limit, &status);
	return U_FAILURE(status) ? -1 : length;
}

static int32_t charName(UChar32 c, char *name, int32_t capacity) {
	UErrorCode status = U_ZERO_ERROR;
	int32_t length = u_charName(c, U_UNICODE_CHAR_NAME, name, capacity, &status);
	return U_FAILURE(status) ? 0 : length;
}

static const char *syllabicCategory(UChar32 c) {
	UProperty p = UCHAR_INDIC_SYLLABIC_CATEGORY;
	return u_getPropertyValueName(p, u_getIntPropertyValue(c, p), U_LONG_PROPERTY_NAME);
}

static int ignorable(UChar32 c) { return u_hasBinaryProperty(c, UCHAR_DEFAULT_IGNORABLE_CODE_POINT); }

static int32_t digit(UChar32 c) { return u_charDigitValue(c); }
*/
import "C"

import (
	"sync"
	"unicode/utf16"
)

// maxGrowth bounds the UTF-16 units that a transform writes for each it reads.
const maxGrowth = 32

// Transform returns a function that applies the ICU transform with the given
// id, such as "Hant-Hans". The function is safe for concurrent use. It compiles
// the transform on its first call, which can take a tenth of a second, and
// panics if ICU has no such transform.
func Transform(id string) func(string) string {
	open := sync.OnceValue(func() *C.UTransliterator {
		units := utf16.Encode([]rune(id))
		t := C.openTransform((*C.UChar)(&units[0]), C.int32_t(len(units)))
		if t == nil {
			panic("icu: the linked library has no transform " + id)
		}
		return t
	})
	var mu sync.Mutex
	return func(s string) string {
		units := utf16.Encode([]rune(s))
		text := make([]uint16, (len(units)+1)*maxGrowth)
		copy(text, units)
		mu.Lock()
		defer mu.Unlock()
		n := C.applyTransform(open(), (*C.UChar)(&text[0]), C.int32_t(len(units)), C.int32_t(len(text)))
		if n < 0 {
			return s
		}
		return string(utf16.Decode(text[:n]))
	}
}

// Name returns the Unicode name of r, or "" if it has none.
func Name(r rune) string {
	var name [128]C.char
	return C.GoStringN(&name[0], C.charName(C.UChar32(r), &name[0], C.int32_t(len(name))))
}

// SyllabicCategory returns the Indic_Syllabic_Category of r, such as
// "Consonant" or "Vowel_Dependent". It is "Other" outside the abugidas.
func SyllabicCategory(r rune) string {
	return C.GoString(C.syllabicCategory(C.UChar32(r)))
}

// Ignorable reports whether r is invisible, like a joiner or a soft hyphen.
func Ignorable(r rune) bool { return C.ignorable(C.UChar32(r)) != 0 }

// Digit returns the value of a decimal digit of any script.
func Digit(r rune) (value int, ok bool) {
	value = int(C.digit(C.UChar32(r)))
	return value, value >= 0
}
