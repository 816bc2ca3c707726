struct cell { struct cell *next; int mark; };
