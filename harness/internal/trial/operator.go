package trial

import "context"

func startOperator(context.Context, *stage) (finish, error) { return nothingToFinish, nil }
