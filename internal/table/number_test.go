package table

import "testing"

func TestPlainNumber(t *testing.T) {
	for cell, want := range map[string]string{
		"0,125": "0.125", "1,5": "1.5", "1,234,567": "1234567", "12,34,567": "1234567", "1.234.567": "1234567",
		"1'234.50": "1234.50", "1\u202f234": "1234", "1,2E+06": "1.2E+06", "1.234": "", "1,234": "",
	} {
		if got, ok := PlainNumber(cell, ""); got != want || ok != (want != "") {
			t.Errorf("%s: %s, %v", cell, got, ok)
		}
	}
}
