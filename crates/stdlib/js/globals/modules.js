// The globals of the modules area.
