def test_the_numbers_are_those_that_were_rendered(run_notebook):
    run_notebook(
        "from-clip-to-numbers",
        [
            "(clip.dtype, clip.shape[3], length, time) == (np.uint16, 2, 'µm', 's')",
            "np.allclose(speeds['mean'], [0.02, 0.05, 0.08], rtol=0.1)",
            "np.allclose(over_time['area'].iloc[-1], np.pi * 9 * 6 * np.array([1, 1.69, 1]), 0.12)",
            "reporter.iloc[-1][2] > 2 * reporter.iloc[-1][[1, 3]].max()",
            "len(scores) == 18 and scores['iou'].min() > 0.85 and not scores['switch'].any()",
        ],
    )
