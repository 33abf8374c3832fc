from validomics.cli import main

raise SystemExit(main())
