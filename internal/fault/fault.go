// Package fault marks the errors that the caller caused. Retrying them cannot
// help, so commands exit with status 2, servers answer 4xx and Jobs stop.
package fault

import (
	"errors"
	"fmt"
)

type inputError struct{ error }

func (e inputError) Unwrap() error { return e.error }

// Input formats an error like fmt.Errorf and marks it as the caller's to fix.
// The message should name the place, the cause and the remedy.
func Input(format string, args ...any) error {
	return inputError{fmt.Errorf(format, args...)}
}

// IsInput reports whether err, or an error it wraps, came from Input.
func IsInput(err error) bool {
	return errors.As(err, new(inputError))
}
