# Fit every classifier to every fold's signatures at every size, and turn scores into AUCs.

FAMILIES = {
    "discriminant": Discriminants, "logistic": Logistic, "neighbours": Neighbours, "svm": Machines
}


def score_folds(
    const double[:, ::1] values,
    Py_ssize_t n_covariates,
    const uint8_t[::1] positive,
    const int32_t[:, ::1] fold_weights,
    const int32_t[:, ::1] test_rows,
    signatures,
    const Py_ssize_t[::1] sizes,
    classifiers,
    double[:, :, :, :, ::1] out,
    const uint8_t[::1] stop,
    bint export=False,
):
    """Write out[fold, test case, selector, classifier, size].

    The last `n_covariates` features start every model, and `sizes` count them. Every fold has
    both classes; its test rows may be padded with -1. `signatures` holds columns, slots and
    coefficients, each selector × fold × term. `classifiers` maps an output to (family, setting,
    setting). Work ends early once another thread sets `stop[0]`. With `export`, a call for one
    fit returns its parameters.
    """
    cdef const int32_t[:, :, ::1] columns = signatures[0], slots = signatures[1]
    cdef const double[:, :, ::1] coefficients = signatures[2]
    cdef Py_ssize_t n_selectors = columns.shape[0], n_fits = n_selectors * fold_weights.shape[0]
    cdef Py_ssize_t first, lane, fold, selector, case, c, size
    drawn, is_positive = np.asarray(fold_weights) > 0, np.asarray(positive, bool)
    cdef Batch batch = Batch(
        (drawn & ~is_positive).sum(axis=1).max(), (drawn & is_positive).sum(axis=1).max(),
        test_rows.shape[1], max(positive.shape[0], np.max(test_rows) + 1), out.shape[3], sizes,
    )
    batch.stop = &stop[0]
    cdef Py_ssize_t[::1] outputs = np.array(list(classifiers), np.intp)

    families = []
    for name, kind in FAMILIES.items():
        members = {output: rest for output, (of, *rest) in classifiers.items() if of == name}
        if members:
            families.append(kind(batch, list(members), list(members.values())))
    cdef void* runners[4]
    cdef Py_ssize_t n_families = len(families)
    for c in range(n_families):
        runners[c] = <void*> families[c]

    with nogil:
        first = 0
        while first < n_fits and not batch.stopped():
            batch.n_lanes = min(n_fits - first, <Py_ssize_t> LANES)
            for lane in range(LANES):  # spare lanes repeat the last fit
                c = min(first + lane, n_fits - 1)
                fold, selector = c // n_selectors, c % n_selectors
                batch.choose_rows(lane, positive, fold_weights[fold], test_rows[fold])
                batch.fill(
                    lane, values, n_covariates, columns[selector, fold], slots[selector, fold],
                    coefficients[selector, fold],
                )
            batch.standardise()
            for c in range(n_families):
                (<Family> runners[c]).run()
            for case in range(batch.n_test):
                for lane in range(batch.n_lanes):
                    fold, selector = (first + lane) // n_selectors, (first + lane) % n_selectors
                    for c in range(outputs.shape[0]):
                        for size in range(batch.n_sizes):
                            out[fold, case, selector, outputs[c], size] = each(
                                &batch.scores_of(outputs[c], size)[case]
                            )[lane]
            first += LANES
    return families[0].parameters() if export else None


def fold_aucs(const double[:, :, ::1] scores, const int32_t[:, ::1] signed_copies):
    """AUC by fold and model, from scores[fold, test case, model], by counting pairs.

    `signed_copies` is each test case's weight: negated for a negative case, 0 for padding.
    Folds are small and models many, so this beats a sort for each model.
    """
    result = np.zeros((scores.shape[0], scores.shape[2]))
    cdef double[:, ::1] aucs = result
    cdef Py_ssize_t fold, i, j, model
    cdef const double* high
    cdef const double* low
    cdef double* wins
    cdef double pairs, all_pairs
    with nogil:
        for fold in range(scores.shape[0]):
            all_pairs, wins = 0, &aucs[fold, 0]
            for i in range(scores.shape[1]):
                for j in range(scores.shape[1] if signed_copies[fold, i] > 0 else 0):
                    if signed_copies[fold, j] < 0:
                        pairs = -signed_copies[fold, i] * signed_copies[fold, j]
                        high, low = &scores[fold, i, 0], &scores[fold, j, 0]
                        for model in range(scores.shape[2]):
                            wins[model] += pairs * (
                                (high[model] > low[model]) + (high[model] >= low[model])
                            )
                        all_pairs += pairs
            for model in range(scores.shape[2]):
                wins[model] /= 2 * all_pairs
    return result
