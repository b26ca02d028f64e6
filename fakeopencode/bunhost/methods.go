package bunhost

import (
	"context"
	"errors"

	"github.com/creachadair/jrpc2"
	"github.com/creachadair/jrpc2/handler"
)

// methods are what Bun may call for a plugin.
func (p *process) methods() handler.Map {
	return handler.Map{
		"hook":           request(p, (*scope).hook),
		"unhook":         request(p, (*scope).unhook),
		"operation":      request(p, (*scope).operation),
		"ask":            request(p, (*scope).askPermission),
		"invoke":         request(p, (*scope).invoke),
		"storage.get":    request(p, (*scope).storageGet),
		"storage.set":    request(p, (*scope).storageSet),
		"storage.remove": request(p, (*scope).storageRemove),
		"storage.scan":   request(p, (*scope).storageScan),
		"subscribe":      notice(p, (*scope).subscribe),
		"tools":          notice(p, (*scope).setTools),
		"commands":       notice(p, (*scope).setCommands),
		"progress":       notice(p, (*scope).progress),
		"note":           notice(p, (*scope).note),
		"fail":           notice(p, (*scope).fail),
		// Its answer shows that the notifications before it have been handled.
		"settled": onNotice(nil),
	}
}

// request runs method on the scope that the parameters name. For an unloaded plugin it does nothing.
func request[P any](p *process, method func(*scope, context.Context, P) (any, error)) handler.Func {
	return func(ctx context.Context, req *jrpc2.Request) (any, error) {
		var target struct{ Scope int64 }
		var params P
		err := errors.Join(req.UnmarshalParams(&target), req.UnmarshalParams(&params))
		stored, _ := p.scopes.Load(target.Scope)
		s, loaded := stored.(*scope)
		if !loaded {
			return nil, nil
		}
		if err != nil {
			s.host.Note("the plugin's " + req.Method() + " is malformed: " + err.Error())
			return nil, err
		}
		return method(s, ctx, params)
	}
}

func notice[P any](p *process, method func(*scope, P)) handler.Func {
	return request(p, func(s *scope, _ context.Context, params P) (any, error) {
		method(s, params)
		return nil, nil
	})
}
