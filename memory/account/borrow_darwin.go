package account

import "errors"

func (*rights) prepare() error { return errors.New("that needs Linux") }

func (*rights) borrow() (giveBack func()) { return func() {} }
