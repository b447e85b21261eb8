package core

import (
	"cmp"
	"context"
	"errors"
	"reflect"
)

// Invoke implements Operation.
func (op Op[In, Out]) Invoke(ctx context.Context, call *Call, read func() (Input, error)) (Result, *Error) {
	out, refusal := op.pipeline(ctx, call, func(in *In) error {
		input, err := read()
		if err != nil {
			return err
		}
		return input.decode(op.Spec, reflect.ValueOf(in).Elem())
	})
	if refusal != nil {
		return nil, refusal
	}
	return out, nil
}

// Call runs the pipeline on typed input. Its error is always an *Error.
func (op Op[In, Out]) Call(ctx context.Context, call *Call, given In) (Out, error) {
	return op.typed(ctx, call, func(in *In) error {
		*in = given
		return nil
	})
}

// Submit runs the pipeline on input that is still text, such as a form's
// fields, and returns a typed result. Its error is always an *Error.
func (op Op[In, Out]) Submit(ctx context.Context, call *Call, input Input) (Out, error) {
	return op.typed(ctx, call, func(in *In) error { return input.decode(op.Spec, reflect.ValueOf(in).Elem()) })
}

func (op Op[In, Out]) typed(ctx context.Context, call *Call, fill func(*In) error) (Out, error) {
	// A page makes several calls, and each must be metered and timed afresh.
	out, refusal := op.pipeline(ctx, call.Again(), fill)
	if refusal != nil {
		return out, refusal
	}
	return out, nil
}

// pipeline is the only way to Run, so no way in can skip a check.
func (op Op[In, Out]) pipeline(ctx context.Context, call *Call, fill func(*In) error) (out Out, refusal *Error) {
	err := Recovering(func() error {
		in, err := op.admit(ctx, call, fill)
		if err == nil {
			out, err = op.runThrottled(ctx, call, in)
		}
		return err
	})
	if err != nil {
		var none Out
		return none, call.core.Refusal(ctx, call.RequestID, err)
	}
	return out, nil
}

// admit checks access, charges the buckets, and reads and checks the input.
func (op Op[In, Out]) admit(ctx context.Context, call *Call, fill func(*In) error) (in In, err error) {
	if err := op.Access.check(call.Principal, call.Now); err != nil {
		return in, err
	}

	// Charging comes before reading, so that a loop of malformed calls is stopped too.
	call.bucket = op.Bucket
	unpaid := call.cost(1)
	if unpaid != nil && op.Unseen == nil {
		return in, unpaid
	}
	if err = fill(&in); err == nil {
		err = checkStruct(reflect.ValueOf(&in).Elem())
	}
	if err != nil {
		return in, cmp.Or(unpaid, err)
	}

	if op.Guard != nil {
		if err := op.Guard(ctx, call, in); err != nil {
			call.Refund(0)
			call.reading = Reading{}
			return in, err
		}
	}

	if unpaid == nil && op.Tokens != nil {
		unpaid = call.cost(op.Tokens(in))
	}
	if unpaid != nil && op.Unseen != nil {
		unseen, err := op.Unseen(ctx, call, in)
		if err != nil {
			return in, err
		}
		unpaid = call.cost(unseen)
	}
	if refusal, ok := errors.AsType[*Error](unpaid); ok && refusal.Code == MalformedRequest {
		_ = call.cost(1) // Malformed either way; an empty bucket changes nothing.
	}
	return in, unpaid
}

func (op Op[In, Out]) runThrottled(ctx context.Context, call *Call, in In) (out Out, err error) {
	if op.Throttle == nil || call.Credential == nil {
		return op.Run(ctx, call, in)
	}
	key := throttleKey{operation: op.Name, lineage: call.Credential.LineageID}
	if op.Throttle.Find == nil {
		key.object = op.Throttle.Object(in)
	} else if key.object, err = op.Throttle.Find(ctx, call, in); err != nil {
		return out, err
	}
	if wait := call.core.throttles.reserve(key, op.Throttle.Window, call.core.Now()); wait > 0 {
		return out, throttled(op.Throttle.Code, op.Name, wait)
	}
	if out, err = op.Run(ctx, call, in); err != nil && !op.Throttle.EvenIfRefused {
		call.core.throttles.release(key)
	}
	return out, err
}
