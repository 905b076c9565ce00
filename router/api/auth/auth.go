// Package auth checks the bearer tokens of the public API.
package auth

import (
	"context"
	"errors"
	"strings"
)

// ErrRefused is the answer to a token that is missing, unknown or expired. Any other error means that it could not be checked.
var ErrRefused = errors.New(`this needs a valid token; send it as "Authorization: Bearer TOKEN"`)

// Verifier knows one kind of token.
type Verifier interface {
	Verify(ctx context.Context, token string) error
}

// Verifiers accept what any of them does. With none, everyone is let in.
type Verifiers []Verifier

// Check takes the value of an Authorization header.
func (all Verifiers) Check(ctx context.Context, authorization string) error {
	if len(all) == 0 {
		return nil
	}
	scheme, token, _ := strings.Cut(authorization, " ")
	if token = strings.TrimSpace(token); !strings.EqualFold(scheme, "Bearer") || token == "" {
		return ErrRefused
	}
	verdict := ErrRefused
	for _, verifier := range all {
		err := verifier.Verify(ctx, token)
		if err == nil {
			return nil
		}
		if !errors.Is(err, ErrRefused) {
			verdict = err
		}
	}
	return verdict
}
