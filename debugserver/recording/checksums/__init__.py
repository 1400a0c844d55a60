"""How a replay knows that it is on course: `per_update` chooses the rows, and `flattening` reads their values."""
